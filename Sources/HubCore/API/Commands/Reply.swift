/// The answer to a command.
public struct Reply: Equatable, Sendable {
    /// A word for programs, such as `pin_required`. Nil when the command was accepted.
    public let error: String?
    /// A sentence for people.
    public let message: String?
    /// Further members of its JSON.
    public var details: [String: JSON] = [:]
    /// How the command line shows it, where that is not the message.
    var display: String?

    /// Accepted.
    public static let ok = Reply(error: nil, message: nil)

    /// Accepted, with something that the sender should know.
    public static func accepted(_ message: String) -> Reply { Reply(error: nil, message: message) }

    /// Not carried out. `error` is a word for programs, and `message` a sentence for people.
    public static func refused(_ error: String, _ message: String) -> Reply { Reply(error: error, message: message) }

    /// Accepted, with an answer. `display` is how the command line shows it without `--json`.
    public static func ok(_ details: [String: JSON], display: String? = nil) -> Reply {
        Reply(error: nil, message: nil, details: details, display: display)
    }

    /// As the broker, the API and `--json` give it.
    public var json: JSON {
        let members = ["ok": .bool(error == nil), "error": JSON(error), "message": JSON(message)]
        return .object(members.filter { $0.value != .null }.merging(details) { own, _ in own })
    }
}

/// Lets a handler refuse from deep inside.
extension Reply: Error {
    /// The reply of `work`, or the refusal that it throws. A ``UsageError`` is `malformed`, and any other error `failed`.
    public init(catching work: () throws -> Reply) {
        do { self = try work() } catch {
            self = error as? Reply ?? .refused(error is UsageError ? "malformed" : "failed", "\(error)")
        }
    }
}
