import Glibc

/// The version of this program.
public let hubdVersion = "0.2.0"

/// Runs the `hubd` command line with these plugins, their commands and any further ones, and ends the process.
public func runCommandLine(plugins: [any Plugin.Type], commands: [Subcommand] = []) -> Never {
    var status: Int32 = 0
    do {
        try dispatch(
            Array(CommandLine.arguments.dropFirst()), to: Subcommand.all(for: plugins, besides: commands),
            plugins: plugins)
    } catch {
        fflush(nil)
        if !(error is AlreadyReported) { Console.warn("\(error)") }
        status = error is UsageError ? 2 : 1
    }
    // This calls `_exit`, since the handlers of `exit` would tear down TLS beneath a thread that is still connecting.
    if fflush(nil) != 0, status == 0 {
        Console.warn("Cannot write the output: \(OS.lastError).")
        status = 1
    }
    _exit(status)
}

private func dispatch(_ arguments: [String], to commands: [Subcommand], plugins: [any Plugin.Type]) throws {
    let wantsHelp = arguments.first == "help" || arguments.contains("--help") || arguments.contains("-h")
    let words = arguments.first == "help" ? Array(arguments.dropFirst()) : arguments
    if let command = commands.filter({ words.starts(with: $0.words) }).max(by: { $0.words.count < $1.words.count }) {
        if wantsHelp { return Console.say(command.help) }
        let arguments = try Arguments(Array(words.dropFirst(command.words.count)), for: command)
        return try command.run(Invocation(arguments: arguments, plugins: plugins, commands: commands))
    }
    if arguments == ["--version"] { return Console.say("hubd \(hubdVersion)") }
    let family = commands.filter { $0.words.first == words.first }
    let overview = """
        hubd is a home-automation hub that opens the garage as you drive home.

        Usage: hubd COMMAND [OPTIONS]

        \(Listing.aligned((family.isEmpty ? commands : family).map { ["  " + $0.usage, $0.summary] }))

        `hubd COMMAND --help` lists a command's options, and `hubd --version` prints the version.
        """
    if wantsHelp { return Console.say(overview) }
    guard let unknown = words.first, family.isEmpty else { throw UsageError(overview) }
    let hint = unknown.nearest(of: commands.map { $0.words[0] }).map { "Did you mean \($0)?" } ?? "See `hubd --help`."
    throw UsageError("hubd has no command \(unknown.printable). \(hint)")
}
