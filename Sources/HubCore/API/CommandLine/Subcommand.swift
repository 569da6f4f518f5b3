/// A command of the program, such as `hubd demo`. List it in ``Plugin/commands``.
///
///     Subcommand("pump ports", summary: "List the serial ports.", options: []) { _ in
///         for port in findPorts() { Console.say(port) }
///     }
///
/// That one runs by itself. For one that talks to the running hub, see ``Controls``.
public struct Subcommand {
    /// A flag such as `--since TIME`.
    public struct Option {
        package let name: String
        /// What its value is called in the help. Nil for a switch.
        let value: String?
        package let help: String
        let repeats: Bool
        let secretPrompt: String?

        /// With `asking`, the option is a switch that shows that prompt and reads ``Arguments/secret`` from the
        /// terminal.
        public init(_ name: String, _ value: String? = nil, repeats: Bool = false, asking: String? = nil, help: String)
        {
            (self.name, self.value, self.repeats, secretPrompt, self.help) = (name, value, repeats, asking, help)
        }

        /// `--json`, for a command that is run through ``Invocation/reportingRefusals(_:)``.
        public static var json: Option { Option("--json", help: "Answer in JSON.") }

        package static var config: Option {
            Option(
                "--config", "FILE", help: "The configuration. $HUBD_CONFIG or \(Invocation.usualConfig) if left out.")
        }

        var usage: String { value.map { "\(name) \($0)" } ?? name }
    }

    let name: String
    let operands: [String]
    let summary: String
    let options: [Option]
    let run: (Invocation) throws -> Void

    /// - Parameters:
    ///   - name: One or two words.
    ///   - operands: Their names. One in square brackets may be left out, and one that ends in `...` repeated.
    ///   - summary: One sentence, for `--help` and the manual page.
    ///   - options: Any other is refused.
    ///   - run: What it throws is printed, and ends the program with the status 1, or 2 for a ``UsageError``.
    public init(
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
        "Usage: hubd \(usage) [OPTIONS]\n\n\(summary)\n\n"
            + Listing.aligned(options.map { ["  " + $0.usage, $0.help] })
    }
}

/// The user's input is at fault, not the hub: exit status 2.
public struct UsageError: Error, CustomStringConvertible {
    public let description: String

    public init(_ description: String) { self.description = description }
}

/// The command has failed and has said why: exit status 1.
struct AlreadyReported: Error {}
