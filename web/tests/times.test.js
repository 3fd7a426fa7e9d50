import assert from "node:assert/strict";
import { test } from "node:test";

import { load } from "./load.js";

const { dateTime, duration, fromNow } = await load("ui/format.ts");
const { inWords, newTrigger } = await load("schedules/triggers.ts");

function gives(convert, cases) {
  for (const [given, wanted] of cases) assert.equal(convert(given), wanted);
}

test("a duration takes the next unit before it would show 60", () => {
  gives(duration, [
    [0, "0 ms"],
    [999, "999 ms"],
    [1250, "1.3 s"],
    [59_400, "59.4 s"],
    [59_600, "1 min 0 s"],
    [3_599_600, "1 h 0 min"],
    [90_060_000, "25 h 1 min"],
  ]);
});

test("a time is told from now in its nearest unit", ({ mock }) => {
  const now = Date.parse("2024-05-01T12:00:00Z");
  mock.method(Date, "now", () => now);
  gives(
    (seconds) => fromNow(new Date(now + 1000 * seconds).toISOString(), "UTC"),
    [
      [-4, "now"],
      [-59, "59 seconds ago"],
      [-59.9, "1 minute ago"],
      [7200, "in 2 hours"],
      [-86_400, "yesterday"],
      [-86_400 * 62, "2 months ago"],
      [-86_400 * 800, "2 years ago"],
    ],
  );
});

test("days are counted on the calendar of the zone that is shown", () => {
  const [zone, at] = ["America/Sao_Paulo", (time) => Date.parse(`2024-05-${time}-03:00`)];
  const told = (now, then, where = zone) => fromNow(new Date(at(then)).toISOString(), where, at(now));
  assert.equal(told("01T23:00", "03T03:00"), "in 2 days");
  assert.equal(told("01T01:00", "02T23:00"), "tomorrow");
  assert.equal(told("01T01:00", "02T23:00", "UTC"), "in 2 days");
  assert.equal(told("03T03:00", "01T23:00"), "2 days ago");
  assert.equal(told("02T23:00", "01T01:00"), "yesterday");
  assert.equal(told("01T00:05", "01T23:55"), "today");
  assert.equal(told("01T23:00", "02T01:00"), "in 2 hours");
  // A day of 23 hours, and a month that is not "last month".
  assert.equal(fromNow("2024-03-11T04:30:00Z", "America/New_York", Date.parse("2024-03-10T04:30:00Z")), "in 2 days");
  assert.equal(fromNow("2024-01-30T12:00:00Z", "UTC", Date.parse("2024-03-02T12:00:00Z")), "32 days ago");
});

test("an instant is shown in the zone asked for, on a clock of 24 hours", () => {
  assert.match(dateTime("2024-05-01T00:30:00Z", "America/Sao_Paulo"), /^Apr 30, 2024.* 21:30:00$/);
  assert.match(dateTime("2024-05-01T00:30:00Z", "UTC"), /^May 1, 2024.* 00:30:00$/);
});

test("a trigger is put in words", () => {
  gives(inWords, [
    [{ type: "Week", period: 0, start_when: "03:00" }, "Every Sunday at 03:00"],
    [{ type: "Month", period: 5, start_when: "03:00" }, "Day 5 of each month at 03:00"],
    [{ type: "Hour", period: 1 }, "Every hour"],
    [{ type: "Minute", period: 15, start_time: "08:00" }, "Every 15 minutes, 08:00–23:59"],
  ]);
});

test("a trigger that changes its type keeps its time of day, if it had one", () => {
  assert.equal(newTrigger("Week", { type: "Day", start_when: "7:30" }).start_when, "7:30");
  assert.equal(newTrigger("Day", newTrigger("Hour")).start_when, "03:00");
});
