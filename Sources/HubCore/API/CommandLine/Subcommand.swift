/// A command of the program, such as `hubd demo`.
public struct Subcommand {
    package struct Option {
        package let name: String
        /// What its value is called in the help. Nil for a switch.
        let value: String?
        package let help: String
        let repeats: Bool

        package init(_ name: String, _ value: String? = nil, repeats: Bool = false, help: String) {
            self.repeats = repeats
            self.name = name
            self.value = value
            self.help = help
        }

        package static var config: Option {
            Option(
                "--config", "FILE", help: "The configuration. $HUBD_CONFIG or \(Invocation.usualConfig) if left out.")
        }

        var usage: String { value.map { "\(name) \($0)" } ?? name }
    }

    /// One or two words.
    let name: String
    /// The names of the operands. One in square brackets may be left out.
    let operands: [String]
    let summary: String
    let options: [Option]
    let run: (Invocation) throws -> Void

    package init(
        _ name: String, operands: [String] = [], summary: String, options: [Option],
        run: @escaping (Invocation) throws -> Void
    ) {
        self.name = name
        self.operands = operands
        self.summary = summary
        self.options = options
        self.run = run
    }

    package var words: [String] { name.split(separator: " ").map(String.init) }
    var usage: String { ([name] + operands).joined(separator: " ") }

    var help: String {
        "Usage: hubd \(usage) [OPTIONS]\n\n\(summary)\n\n" + table(options.map { ["  " + $0.usage, $0.help] })
    }
}

/// The user's input is at fault, not the hub: exit status 2.
package struct UsageError: Error, CustomStringConvertible {
    package let description: String

    package init(_ description: String) { self.description = description }
}

/// The command has failed and has said why: exit status 1.
struct AlreadyReported: Error {}
