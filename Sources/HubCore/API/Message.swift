/// An MQTT message, from the broker or from a plugin.
public struct Message {
    public let topic: String
    public let payload: [UInt8]
    /// On a message that arrives: it comes from a store, so it may be old. Learn from it, but do not act on it.
    public internal(set) var isRetained: Bool
    public let origin: Origin

    /// What a local message carries in place of a payload.
    package internal(set) var value: Any?
    /// Sent at QoS 1, which a broker keeps for a device that is away. Never right for a pulse.
    var isConfirmed = false
    /// Told whether the broker took a confirmed message. Never called if the connection is lost first.
    var onConfirmation: ((Bool) -> Void)?
    var replyRoute: ReplyRoute?
    var correlation: [UInt8]?

    enum ReplyRoute {
        case topic(String)
        case handler((Reply) -> Void)
    }

    /// The payload as UTF-8.
    public var text: String { String(decoding: payload, as: UTF8.self) }

    /// The payload as JSON. Let the error out of a handler, and the hub logs the message as dropped.
    public func json() throws(Failure) -> JSON { try JSON(parsing: payload) }

    init(_ topic: String, _ payload: some Sequence<UInt8>, retained: Bool = false, origin: Origin = .local(by: "hub")) {
        self.topic = topic
        self.payload = Array(payload)
        self.isRetained = retained
        self.origin = origin
    }
}

/// Who sent a message.
public enum Origin: Equatable, Sendable {
    /// Any client of the broker, whom the hub cannot tell from the others.
    case broker
    /// A plugin, named by `via`, acting for someone. Plugins are the owner's and need no PIN.
    case local(by: String, via: String = "hub", reason: String? = nil)
}

/// The answer to a command.
public struct Reply: Equatable, Sendable {
    /// A word for programs, such as `pin_required`. Nil when the command was accepted.
    public let error: String?
    /// A sentence for people.
    public let message: String?
    package var details: [String: JSON] = [:]
    /// How the command line shows it, where that is not the message.
    package var display: String?

    /// Accepted.
    public static let ok = Reply(error: nil, message: nil)

    /// Accepted, with something that the sender should know.
    public static func accepted(_ message: String) -> Reply { Reply(error: nil, message: message) }

    /// Not carried out. `error` is a word for programs, and `message` a sentence for people.
    public static func refused(_ error: String, _ message: String) -> Reply { Reply(error: error, message: message) }

    package static func ok(_ details: [String: JSON], display: String? = nil) -> Reply {
        Reply(error: nil, message: nil, details: details, display: display)
    }

    package var json: JSON {
        let members = ["ok": .bool(error == nil), "error": JSON(error), "message": JSON(message)]
        return .object(members.filter { $0.value != .null }.merging(details) { own, _ in own })
    }
}
