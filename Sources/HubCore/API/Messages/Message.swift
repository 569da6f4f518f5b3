/// An MQTT message, from the broker or from a plugin.
public struct Message {
    public var topic: String { body.topic }
    public var payload: [UInt8] { body.payload }
    /// Whether an arriving message comes from a store, and so may be old. Learn from such a message, but do not act on
    /// it.
    public internal(set) var isRetained: Bool
    public var origin: Origin { body.origin ?? .local(by: "hub") }

    /// Whether the message goes at QoS 1, which a broker keeps for a device that is away. A pulse must never go so.
    var isConfirmed = false
    /// Copies of a message share these, so set them before it is passed on.
    var extras: Extras {
        get { body.extras.first ?? Extras() }
        set { body.extras = [newValue] }
    }
    private let body: Body

    /// What few messages have.
    struct Extras {
        /// What a local message carries in place of a payload.
        var value: Any?
        /// Receives what the broker did with a confirmed message. It is never called if the connection is lost first.
        var onConfirmation: ((Delivery) -> Void)?
        /// What ends the pulse that this message starts, in case the loop does not.
        var backstop: Backstop?
        /// Whether the message is a scenario's command, which stands for a person's.
        var isAttended = false
        /// The login behind a plugin's command, kept while the command waits its turn.
        var caller: Caller?
        var replyRoute: ReplyRoute?
        var correlation: [UInt8]?
    }

    /// A message is copied many times on its way, so all that is costly to copy lies behind one reference.
    private final class Body {
        let topic: String
        let payload: [UInt8]
        /// Nil for the hub itself.
        let origin: Origin?
        /// None or one. An optional would take all their room in each message.
        var extras: [Extras] = []
        /// The parsed forms of the payload, which its subscribers share.
        var readings: [(type: ObjectIdentifier, value: Any)] = []

        init(topic: String, payload: [UInt8], origin: Origin?) {
            self.topic = topic
            self.payload = payload
            self.origin = origin
        }
    }

    enum ReplyRoute {
        case topic(String)
        case handler((Reply) -> Void)
    }

    /// The payload as UTF-8.
    public var text: String { String(decoding: payload, as: UTF8.self) }

    /// The payload as JSON. Let the error out of a handler, and the hub logs the message as dropped.
    public func json() throws(Failure) -> JSON {
        try read { Result { () throws(Failure) in try JSON(parsing: payload) } }.get()
    }

    /// Parses the payload once, however many subscribers ask. The type of the result tells one parser from another.
    public func read<Reading>(with parse: () -> Reading) -> Reading {
        let type = ObjectIdentifier(Reading.self)
        if let known = body.readings.first(where: { $0.type == type }), let value = known.value as? Reading {
            return value
        }
        let value = parse()
        body.readings.append((type, value))
        return value
    }

    init(_ topic: String, _ payload: some Sequence<UInt8>, retained: Bool = false, origin: Origin? = nil) {
        body = Body(topic: topic, payload: Array(payload), origin: origin)
        isRetained = retained
    }

    /// Whether the message comes from a client of the broker.
    var isFromBroker: Bool { if case .broker? = body.origin { true } else { false } }
}

/// What the broker says of a message at QoS 1.
public enum Delivery: Sendable {
    /// The broker's access list forbids the topic.
    case refused
    /// The broker took the message, but no client subscribes to its topic.
    case unheard
    /// Some client subscribes to the topic, or the broker does not tell. That client need not be the device.
    case passedOn
}

/// Who sent a message.
public enum Origin: Equatable, Sendable {
    /// Any client of the broker, whom the hub cannot tell from the others.
    case broker
    /// A plugin, named by `via`, acting for someone. Plugins are the owner's and need no PIN.
    indirect case local(by: String, via: String = "hub", reason: String? = nil)

    /// Who asked, as the journal names them.
    public var actor: String { if case .local(let name, _, _) = self { name } else { "broker" } }
    /// By what way they asked.
    public var via: String { if case .local(_, let way, _) = self { way } else { "broker" } }
    /// A clause that says why: the sender's own reason, or else who asked.
    public var reason: String {
        if case .local(let name, _, let reason) = self {
            reason ?? "\(name) asked"
        } else {
            "a client of the broker asked"
        }
    }
}
