// DataTables to and from the files that tables.py describes.
using System;
using System.Data;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Comporta;

static class Wire
{
    const int BatchRows = 8192;
    const string Origin = "Comporta.Origin";
    static readonly long Epoch = DateTime.UnixEpoch.Ticks;
    static readonly UTF8Encoding Strict = new(false, true);
    static readonly CultureInfo Invariant = CultureInfo.InvariantCulture;

    /// <summary>Keys and filters tell "x" from "X", as they do everywhere else in a flow.</summary>
    public static DataTable Empty(string name) => new(name) { CaseSensitive = true, Locale = Invariant };

    public static DataTable Read(JsonElement input)
    {
        var table = Empty(input.GetProperty("id").GetString());
        var columns = input.GetProperty("columns").EnumerateArray().ToArray();
        foreach (var column in columns)
        {
            var name = column.GetProperty("name").GetString();
            var added = table.Columns.Add(name, Type.GetType("System." + column.GetProperty("type").GetString()));
            added.ExtendedProperties[Origin] = column.GetProperty("origin").GetString();
        }
        using var file = new BinaryReader(File.OpenRead(input.GetProperty("path").GetString()));
        var row = new object[columns.Length];
        table.BeginLoadData();
        while (file.BaseStream.Position < file.BaseStream.Length)
        {
            var count = file.ReadInt32();
            var cells = columns.Select((each, place) => ReadCells(file, table.Columns[place], each)).ToArray();
            for (var index = 0; index < count; index++)
            {
                for (var place = 0; place < row.Length; place++) row[place] = cells[place](index);
                // Accepted, so that Delete() marks a row and does not disturb a loop over the rows.
                table.LoadDataRow(row, true);
            }
        }
        table.EndLoadData();
        return table;
    }

    static Func<int, object> ReadCells(BinaryReader file, DataColumn column, JsonElement described)
    {
        byte[] Block() => file.ReadBytes(file.ReadInt32());
        byte[] present = Block(), offsets = Block(), data = Block();
        int Start(int index) => BitConverter.ToInt32(offsets, 4 * index);
        var scale = described.GetProperty("scale").GetInt32();
        Func<int, object> read = column.DataType.Name switch
        {
            "Boolean" => index => data[index] != 0,
            "Int16" => index => BitConverter.ToInt16(data, 2 * index),
            "Int32" => index => BitConverter.ToInt32(data, 4 * index),
            "Int64" => index => BitConverter.ToInt64(data, 8 * index),
            "Single" => index => BitConverter.ToSingle(data, 4 * index),
            "Double" => index => BitConverter.ToDouble(data, 8 * index),
            "DateTime" => index => new DateTime(Epoch + 10 * BitConverter.ToInt64(data, 8 * index)),
            "Decimal" => index => ReadDecimal(data, 16 * index, scale, column),
            "String" => index => Encoding.UTF8.GetString(data, Start(index), Start(index + 1) - Start(index)),
            _ => index => data[Start(index)..Start(index + 1)],
        };
        return index => present[index] != 0 ? read(index) : DBNull.Value;
    }

    static decimal ReadDecimal(byte[] data, int start, int scale, DataColumn column)
    {
        var number = new Int128(BitConverter.ToUInt64(data, start + 8), BitConverter.ToUInt64(data, start));
        var size = Int128.Abs(number);
        for (; size >> 96 != 0 || scale > 28; size /= 10, scale--)
        {
            if (scale > 0 && size % 10 == 0) continue;
            var digits = size.ToString().PadLeft(scale + 1, '0');
            var text = scale > 0 ? digits.Insert(digits.Length - scale, ".") : digits;
            throw new Refusal("wide-decimal", column.ColumnName, (number < 0 ? "-" : "") + text);
        }
        return new decimal((int)size, (int)(size >> 32), (int)(size >> 64), number < 0, (byte)scale);
    }

    /// <summary>Gives the description of the columns.</summary>
    public static JsonArray Write(DataTable table, string path)
    {
        var rows = table.Rows.Cast<DataRow>().Where(row => row.RowState != DataRowState.Deleted).ToArray();
        var columns = table.Columns.Cast<DataColumn>().ToArray();
        if (rows.Length > 0 && columns.Length == 0) throw new Refusal("no-columns");
        var types = columns.Select(column => TypeOf(column, rows)).ToArray();
        using var file = new BinaryWriter(File.Create(path));
        foreach (var batch in rows.Chunk(BatchRows))
        {
            file.Write(batch.Length);
            foreach (var column in columns) WriteCells(file, batch, column, types[column.Ordinal]);
        }
        return new([.. columns.Select(column => new JsonObject
        {
            ["name"] = column.ColumnName,
            ["type"] = types[column.Ordinal],
            ["origin"] = column.ExtendedProperties[Origin] as string,
        })]);
    }

    static string TypeOf(DataColumn column, DataRow[] rows)
    {
        string Named(Type type) => type.IsEnum ? "String" : type.Name switch
        {
            "Boolean" or "Int16" or "Int32" or "Int64" or "Single" or "Double" or "Decimal" => type.Name,
            "String" or "Byte[]" or "DateTime" or "DateTimeOffset" or "DateOnly" => type.Name,
            "Byte" or "SByte" => "Int16",
            "UInt16" or "UInt32" => "Int64",
            "UInt64" => "Decimal",
            "Char" or "Guid" or "TimeOnly" => "String",
            _ => throw new Refusal("type", column.ColumnName, type.Name),
        };
        if (column.DataType != typeof(object)) return Named(column.DataType);
        var held = rows.Select(row => row[column].GetType()).Distinct().Where(type => type != typeof(DBNull));
        var names = held.Select(Named).Distinct().ToArray();
        if (names.Length < 2) return names.FirstOrDefault("DBNull");
        if (names.All(name => name.StartsWith("Int"))) return "Int64";
        if (names.All(name => name.StartsWith("Int") || name == "Decimal")) return "Decimal";
        throw new Refusal("mixed", column.ColumnName, string.Join(", ", names));
    }

    static void WriteCells(BinaryWriter file, DataRow[] rows, DataColumn column, string type)
    {
        MemoryStream present = new(), offsets = new(), data = new();
        BinaryWriter ends = new(offsets), cells = new(data);
        ends.Write(0);
        foreach (var row in rows)
        {
            var value = row[column];
            present.WriteByte(value is DBNull ? (byte)0 : (byte)1);
            if (value is DBNull) continue;
            switch (type)
            {
                case "Boolean": cells.Write((bool)value); break;
                case "Int16": cells.Write(Convert.ToInt16(value)); break;
                case "Int32": cells.Write((int)value); break;
                case "Int64": cells.Write(Convert.ToInt64(value)); break;
                case "Single": cells.Write((float)value); break;
                case "Double": cells.Write((double)value); break;
                case "DateOnly": cells.Write(((DateOnly)value).DayNumber - (int)(Epoch / TimeSpan.TicksPerDay)); break;
                case "DateTime": cells.Write(Microseconds((DateTime)value, column)); break;
                case "DateTimeOffset": cells.Write(Microseconds(((DateTimeOffset)value).UtcDateTime, column)); break;
                default:
                    cells.Write(value as byte[] ?? Utf8(value, column));
                    ends.Write(checked((int)data.Length));
                    break;
            }
        }
        foreach (var block in new[] { present, offsets, data })
        {
            file.Write((int)block.Length);
            file.Write(block.GetBuffer(), 0, (int)block.Length);
        }
    }

    static long Microseconds(DateTime time, DataColumn column) =>
        time.Ticks % 10 == 0 ? (time.Ticks - Epoch) / 10 : throw new Refusal("ticks", column.ColumnName, time.ToString("O"));

    static byte[] Utf8(object value, DataColumn column)
    {
        if (column.DataType.IsEnum) value = Enum.ToObject(column.DataType, value);
        var text = value is TimeOnly time ? time.ToString("HH:mm:ss.FFFFFFF", Invariant) : Convert.ToString(value, Invariant);
        try
        {
            return Strict.GetBytes(text);
        }
        catch (EncoderFallbackException)
        {
            throw new Refusal("text", column.ColumnName, Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(text)));
        }
    }
}
