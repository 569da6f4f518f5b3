import HubCore
import Templates

/// Programs that automations can run. A rendered value is always one argument, and never reaches a shell.
final class ShellCommands: Plugin {
    static let key = "shell_command"
    static let help = Help("Programs that automations can run, each as `NAME: COMMAND`. One is ended after 60 s.")
    static let layout = Layout.list(alsoSpelt: "shell_commands")

    /// Programs that run an argument as code. No such list can be complete, so docs/automations.md warns of others.
    private static let alwaysRunCode: Set<Substring> = [
        "ssh", "eval", "awk", "gawk", "mawk", "sed", "flock", "watch", "su", "runuser", "script", "xargs", "env",
    ]
    /// Programs that run an argument as code after an option, such as `-c`.
    private static let interpreters: Set<Substring> = [
        "sh", "bash", "dash", "ash", "zsh", "ksh", "fish", "python", "perl", "ruby", "node", "php", "lua",
    ]

    init(_ root: Config, hub: Context) {
        let config = root.section(root.spelling(Self.key, "shell_commands"))
        let errands = Errands.shared(in: hub)
        let folder = root.folder
        if hub.isLive { hub.onStop(ProcessGroup.endAll) }
        for name in config.node.entries.map(\.key) {
            let id = EntityID(.init(word: Self.key), name)
            if !id.isWellFormed { config.fault(name, "this cannot be a name", fix: "Use a-z, 0-9 and _") }
            guard let words = config.optional(name, Self.command) else { continue }
            errands.offer(id) { data in
                let arguments = try words.map { try $0(data, errands.world) }
                guard !arguments.contains(where: { $0.utf8.contains(0) }) else {
                    throw Failure("an argument holds a zero byte")
                }
                return (
                    .array(arguments.map(JSON.string)),
                    { () throws(Failure) in try Program(arguments: arguments, folder: folder).run() }
                )
            }
        }
    }

    private typealias Word = ([String: Value], World) throws -> String

    private static var command: Format<[Word]> {
        Format(example: "touch /tmp/done", placeholder: []) { line throws(BadValue) in
            // A line without a template is the owner's own text, so a shell runs it and it may use pipes.
            guard Template.isOne(line) else { return ["/bin/sh", "-c", line].map { word in { _, _ in word } } }
            let words = try split(line)
            guard !runsValueAsCode(words) else {
                throw BadValue(
                    "would hand a rendered value to a shell",
                    fix: "Put the commands in a script, and give it the values as arguments")
            }
            guard !words.contains(where: ["|", "||", "&&", ">", ">>", "<", ";", "&"].contains) else {
                throw BadValue(
                    "has a template, so no shell runs it",
                    fix: "Put the pipes in a script, and give it the values as arguments")
            }
            do {
                return try words.enumerated().map { index, word in
                    guard Template.isOne(word) else { return { _, _ in word } }
                    let template = try Template(word)
                    if words[..<index].contains("--") { return { try template.text($0, in: $1) } }
                    return { try operand(template, $0, in: $1) }
                }
            } catch {
                throw BadValue(
                    "has an argument in which \(error)",
                    fix: "Keep each template within one argument, or put the argument in quotes")
            }
        }.secret
    }

    /// A dash that the owner wrote may start an option, and one from a value may not. A negative number is no option.
    private static func operand(_ template: Template, _ data: [String: Value], in world: World) throws -> String {
        var startsWithValue = false
        let argument = try template.text(data, in: world) { value, before in
            if before.trimmed.isEmpty, !value.trimmed.isEmpty { startsWithValue = true }
            return value
        }
        let digits = argument.utf8.dropFirst()
        let isNumber = !digits.isEmpty && digits.allSatisfy("0123456789.".utf8.contains)
        guard !startsWithValue || argument.utf8.first != UInt8(ascii: "-") || isNumber else {
            throw Failure("a value starts with a dash, and could be taken for an option. Write -- before it")
        }
        return argument
    }

    private static func runsValueAsCode(_ words: [String]) -> Bool {
        Template.isOne(words[0])
            || words.indices.contains { index in
                // The program's name is compared without its folder and its version: /usr/bin/python3.13 counts as
                // python.
                let program = String(
                    (words[index].split(separator: "/").last ?? "").reversed().drop { $0.isNumber || $0 == "." }
                        .reversed())[...]
                // Only a script's name may follow an interpreter.
                let next = words.dropFirst(index + 1).first ?? ""
                return alwaysRunCode.contains(program)
                    || interpreters.contains(program) && (next.hasPrefix("-") || Template.isOne(next))
            }
    }

    /// Splits a line into words as a shell would, but before any template is rendered, and keeps each template whole.
    private static func split(_ line: String) throws(BadValue) -> [String] {
        var words = [String]()
        var word = nil as String?
        var quote = nil as Character?
        var rest = line[...]
        while let letter = rest.popFirst() {
            if letter == "{", let kind = rest.first, "{%".contains(kind),
                let end = rest.firstRange(of: kind == "{" ? "}}" : "%}")
            {
                word = (word ?? "") + "{" + rest[..<end.upperBound]
                rest = rest[end.upperBound...]
            } else if letter == quote || quote == nil && "'\"".contains(letter) {
                (quote, word) = (quote == nil ? letter : nil, word ?? "")
            } else if letter.isWhitespace, quote == nil {
                words += [exchange(&word, with: nil)].compactMap(\.self)
            } else {
                let isEscape =
                    letter == "\\" && (quote == nil || quote == "\"" && rest.first.map("\"\\".contains) == true)
                word = (word ?? "") + String(isEscape ? rest.popFirst() ?? letter : letter)
            }
        }
        guard quote == nil else { throw BadValue("has a quote that is not closed", fix: "Close it") }
        return words + [word].compactMap(\.self)
    }
}
