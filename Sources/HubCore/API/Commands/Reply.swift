/// The answer to a command.
public struct Reply: Equatable, Sendable {
    /// A word for programs, such as `pin_required`. Nil when the command was accepted.
    public let error: String?
    /// A sentence for people.
    public let message: String?
    /// Further members of its JSON.
    public var details: [String: JSON] = [:]
    /// The text that the command line shows for the reply, if that is not `message`.
    var display: String?

    /// The reply that accepts a command and says nothing more.
    public static let ok = Reply(error: nil, message: nil)

    /// Accepts a command, with a message that the sender should see.
    public static func accepted(_ message: String) -> Reply { Reply(error: nil, message: message) }

    /// Refuses a command. `error` is a word for programs, and `message` a sentence for people.
    public static func refused(_ error: String, _ message: String) -> Reply { Reply(error: error, message: message) }

    /// Accepts a command, with an answer. `display` is how the command line shows the answer without `--json`.
    public static func ok(_ details: [String: JSON], display: String? = nil) -> Reply {
        Reply(error: nil, message: nil, details: details, display: display)
    }

    /// The reply as the broker, the API and `--json` give it.
    public var json: JSON {
        let members = ["ok": .bool(error == nil), "error": JSON(error), "message": JSON(message)]
        return .object(members.filter { $0.value != .null }.merging(details) { own, _ in own })
    }
}

/// A reply is an error so that a handler can throw a refusal from deep inside its work.
extension Reply: Error {
    /// The reply of `work`, or the refusal that it throws. A ``UsageError`` is `malformed`, and any other error `failed`.
    public init(catching work: () throws -> Reply) {
        do { self = try work() } catch { self = Reply(thrown: error) }
    }

    /// The refusal that ``init(catching:)`` makes of an error.
    public init(thrown error: any Error) {
        self = error as? Reply ?? .refused(error is UsageError ? "malformed" : "failed", "\(error)")
    }
}
