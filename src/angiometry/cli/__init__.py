"""The command line: arguments in, a call, a message out."""
