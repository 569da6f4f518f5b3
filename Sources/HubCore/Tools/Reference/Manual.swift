/// The manual page and the shells' completions, from the commands' own declarations.
enum Manual {
    static var commands: [Subcommand] {
        [
            Subcommand("manual", summary: "Print the manual page, for man.", options: []) {
                Console.say(page($0.commands))
            },
            Subcommand(
                "completions", operands: ["SHELL"], summary: "Print the completions for bash, zsh or fish.", options: []
            ) {
                Console.say(
                    completions($0.commands, shell: try $0.arguments.operand("SHELL", .word("bash", "zsh", "fish"))))
            },
        ]
    }

    private static func page(_ commands: [Subcommand]) -> String {
        func escaped(_ text: String) -> String { "\\&" + text.replacing("-", with: "\\-").replacing("`", with: "") }
        let entries = commands.map { command in
            let options = command.options.filter { $0.name != "--config" }.map {
                ".TP\n.B \(escaped($0.usage))\n\(escaped($0.help))\n"
            }
            return ".TP\n.B \(escaped(command.usage))\n\(escaped(command.summary))\n.RS\n\(options.joined()).RE"
        }
        return """
            .TH HUBD 1 "" "hubd \(hubdVersion)"
            .SH NAME
            hubd \\- home\\-automation hub that opens the garage as you drive home
            .SH SYNOPSIS
            .B hubd
            COMMAND [OPTIONS]
            .SH DESCRIPTION
            hubd moves a heavy door. Read /usr/share/doc/hubd/docs/door\\-safety.md first.
            .SH COMMANDS
            \(entries.joined(separator: "\n"))
            .SH FILES
            .TP
            .I \(Invocation.usualConfig)
            The configuration, unless \\-\\-config FILE or $HUBD_CONFIG names another.
            .SH EXIT STATUS
            0, 1 for a failure or a refusal, or 2 for a fault in the arguments or a file.
            """
    }

    private static func completions(_ commands: [Subcommand], shell: String) -> String {
        var next: [String: Set<String>] = [:]
        for command in commands {
            for count in command.words.indices {
                next[command.words.prefix(count).joined(separator: " "), default: []].insert(command.words[count])
            }
            next[command.name] = Set(command.options.map(\.name) + ["--help"])
        }
        // The longest pattern goes first, since the first one that fits the words typed so far counts.
        let cases = next.sorted { $0.key > $1.key }.map {
            (typed: $0.isEmpty ? "" : $0 + " ", words: $1.sorted().joined(separator: " "))
        }
        guard shell != "fish" else {
            return """
                function __hubd_words
                    switch (string join ' ' -- (commandline -opc)[2..] '')
                \(cases.map { "        case '\($0.typed)*'; echo ' \($0.words)'" }.joined(separator: "\n"))
                    end | string split -n ' '
                end
                complete -c hubd -a '(__hubd_words)'
                """
        }
        let choice = cases.map { "        '\($0.typed)'*) choices='\($0.words)' ;;" }.joined(separator: "\n")
        guard shell == "bash" else {
            return """
                #compdef hubd
                local choices
                case "${words[2,CURRENT-1]} " in
                \(choice)
                esac
                [[ $choices != --* || $PREFIX == -* ]] && compadd -- ${=choices} || _files
                """
        }
        return """
            _hubd() {
                local choices
                case "${COMP_WORDS[*]:1:COMP_CWORD-1} " in
            \(choice)
                esac
                [[ $choices != --* || $2 == -* ]] && COMPREPLY=($(compgen -W "$choices" -- "$2"))
            }
            complete -o default -F _hubd hubd
            """
    }
}
