// The process of a C# script. It reads a request from its input, calls the script's assembly, and leaves an outcome.
using System;
using System.Collections.Generic;
using System.Data;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Text;
using System.Text.Json;
using System.Text.Json.Nodes;

namespace Comporta;

/// <summary>What a script names bare.</summary>
public static class Given
{
    public static DataTable table;
    public static readonly Dictionary<string, DataTable> inputs = new();
}

/// <summary>Something that the Python side words. It knows each reason.</summary>
sealed class Refusal(string reason, string column = "", string value = "") : Exception
{
    public JsonObject Outcome => new() { ["refused"] = reason, ["column"] = column, ["value"] = value };
}

public static class Host
{
    static JsonElement request;
    static Assembly script;

    public static object Variable(string name) => Value(request.GetProperty("variables").GetProperty(name));

    static void Main(string[] arguments)
    {
        // Without ICU the runtime aborts here, which is all that a call with an argument asks.
        _ = CultureInfo.CurrentCulture.CompareInfo.Compare("á", "b");
        if (arguments.Length > 0) return;
        CultureInfo.DefaultThreadCurrentCulture = CultureInfo.DefaultThreadCurrentUICulture = CultureInfo.InvariantCulture;
        Console.SetOut(new StreamWriter(Console.OpenStandardOutput()) { AutoFlush = true });
        Console.SetError(Console.Out);
        Encoding.RegisterProvider(CodePagesEncodingProvider.Instance);
        request = JsonDocument.Parse(Console.OpenStandardInput(), new() { MaxDepth = 256 }).RootElement;
        AppDomain.CurrentDomain.UnhandledException += (_, crash) =>
        {
            Leave(Failure((Exception)crash.ExceptionObject));
            Environment.Exit(0);
        };
        try
        {
            Leave(Run());
        }
        catch (Exception error)
        {
            Leave(error is Refusal refusal ? refusal.Outcome : Failure(error));
        }
    }

    static string Text(string key) => request.GetProperty(key).GetString();

    static void Leave(JsonObject outcome) => File.WriteAllText(Text("outcome"), outcome.ToJsonString());

    static JsonObject Run()
    {
        foreach (var input in request.GetProperty("inputs").EnumerateArray())
        {
            var table = Wire.Read(input);
            Given.inputs[table.TableName] = table;
            Given.table ??= table;
        }
        Given.table ??= Wire.Empty("");
        script = Assembly.LoadFrom(Text("script"));
        object[] arguments = script.EntryPoint.GetParameters().Length > 0 ? [Array.Empty<string>()] : [];
        var code = script.EntryPoint.Invoke(null, BindingFlags.DoNotWrapExceptions, null, arguments, null);
        if (code is int and not 0) throw new Refusal("exit", value: code.ToString());
        return new() { ["columns"] = Wire.Write(Given.table ?? throw new Refusal("no-table"), Text("output")) };
    }

    static JsonObject Failure(Exception error)
    {
        var lines = new List<int>();
        for (; ; error = error.InnerException)
        {
            var frames = new StackTrace(error, true).GetFrames();
            var own = frames.Where(frame => frame.GetMethod()?.Module.Assembly == script);
            lines.InsertRange(0, own.Select(frame => frame.GetFileLineNumber()).Where(line => line > 0));
            var wraps = error is AggregateException or TargetInvocationException or TypeInitializationException;
            if (!wraps || error.InnerException == null) break;
        }
        // A round trip replaces half a surrogate pair, which JSON cannot carry.
        var message = Encoding.UTF8.GetString(Encoding.UTF8.GetBytes(error.Message));
        return new()
        {
            ["exception"] = error.GetType().Name,
            ["message"] = message,
            ["lines"] = new JsonArray([.. lines.Select(line => (JsonNode)line)]),
        };
    }

    /// <summary>A variable comes as a pair: the name of its type, and its content.</summary>
    static object Value(JsonElement pair)
    {
        var (type, content, invariant) = (pair[0].GetString(), pair[1], CultureInfo.InvariantCulture);
        return type switch
        {
            "string" => content.GetString(),
            "bool" => content.GetBoolean(),
            "long" => content.GetInt64(),
            "double" => BitConverter.Int64BitsToDouble(content.GetInt64()),
            "decimal" => decimal.Parse(content.GetString(), invariant),
            "DateTime" => DateTime.Parse(content.GetString(), invariant),
            "map" => content.EnumerateObject().ToDictionary(item => item.Name, item => Value(item.Value)),
            _ => content.EnumerateArray().Select(Value).ToArray(),
        };
    }
}
