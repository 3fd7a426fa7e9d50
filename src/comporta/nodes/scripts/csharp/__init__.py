"""Compiles and runs a C# script on a .NET SDK. The two .cs files are the program that hosts it."""
