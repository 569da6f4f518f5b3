import Bluetooth
import HubCore

/// A device that listens for beacons and reports them through the broker.
enum Gateway {
    case espresense(room: String)
    /// Theengs Gateway and OpenMQTTGateway, which share a format.
    case theengs(name: String)
    /// `topic` is the root of the tag's topics at that hub.
    case otherHub(prefix: String, topic: String)

    static func all(in listener: Config, for identity: Identity, named tag: String) -> [Gateway] {
        let room = listener.optional("espresense", .topic)
        let name = listener.optional("theengs", .topic)
        switch identity {
        case .eddystone where room != nil || name != nil, .phone where name != nil:
            listener.fault(
                nil, "the hub cannot tell this kind of beacon in this gateway's reports", fix: "Use bluetooth")
        default: break
        }
        let other = listener.optional("hubd", .topic).map {
            Gateway.otherHub(prefix: $0, topic: "\($0)/binary_sensor/\(tag)")
        }
        return [room.map(Gateway.espresense), name.map(Gateway.theengs), other].compactMap(\.self)
    }

    var statusTopics: [String] {
        switch self {
        case .espresense(let room): ["espresense/rooms/\(room)/status"]
        case .theengs(let name): ["home/\(name)/LWT"]
        case .otherHub(let prefix, let topic): ["\(prefix)/status", "\(topic)/listening"]
        }
    }

    private var sightings: String {
        switch self {
        case .espresense(let room): "espresense/devices/+/\(room)"
        case .theengs(let name): "home/\(name)/BTtoMQTT/#"
        case .otherHub(_, let topic): "\(topic)/sighting"
        }
    }

    /// `unreadable` is called for a report that may be about this beacon, but cannot be read.
    func listen(
        for identity: Identity, hub: Context, heard: @escaping (Sighting) -> Void, unreadable: @escaping () -> Void
    ) {
        func report(_ reading: JSON, power: Double?, _ message: Message) {
            heard(
                Sighting(
                    rssi: reading["rssi"].number, power: power, distance: reading["distance"].number,
                    isRetained: message.isRetained))
        }
        var lastTopic: String?
        // A phone's key stands in its topic. Theengs also reports thermometers on its topics, which must stay readable.
        if case .phone = identity { hub.claims.keepPrivate(matching: sightings) }
        switch self {
        case .espresense:
            func isOurs(_ message: Message) -> Bool {
                message.topic == lastTopic || Self.topic(message.topic, names: identity)
            }
            hub.broker.subscribe(sightings) { message in
                guard !message.payload.isEmpty, isOurs(message) else { return }
                lastTopic = message.topic
                // The topic of a phone holds its key, so it must not reach the log.
                guard let reading = (try? message.json()) ?? Self.withoutInfinities(message),
                    reading["id"].string != nil
                else {
                    if case .phone = identity { return unreadable() }
                    throw Failure("it is no ESPresense reading")
                }
                report(reading, power: reading["rssi@1m"].number, message)
            } ifUnreadable: {
                if isOurs($0) { unreadable() }
            }
        case .otherHub:
            hub.broker.subscribe(sightings) { message in
                let reading = try message.json()
                report(reading, power: reading["power"].number, message)
            } ifUnreadable: { _ in
                unreadable()
            }
        case .theengs:
            hub.broker.subscribe(sightings) { message in
                guard !message.payload.isEmpty else { return }
                let reading = try message.json()
                let frame = Self.frame(inTheengsReading: reading)
                guard identity.matches(frame) else { return }
                lastTopic = message.topic
                report(reading, power: reading["txpower"].number ?? frame?.powerAtOneMetre, message)
            } ifUnreadable: {
                // The topic holds only an address, so until the beacon has been heard, any topic may be the beacon's.
                if $0.topic == lastTopic ?? $0.topic { unreadable() }
            }
        }
    }

    /// ESPresense prints a figure that it could not work out as C does, which is no JSON. It has still heard the beacon.
    private static func withoutInfinities(_ message: Message) -> JSON? {
        let text = [":inf", ":-inf", ":nan", ":-nan"].reduce(message.text) { $0.replacing($1, with: ":null") }
        return try? JSON(parsing: Array(text.utf8))
    }

    /// The third level is `irk:KEY`, or `iBeacon:UUID-MAJOR-MINOR`, where the UUID has dashes of its own.
    private static func topic(_ topic: String, names identity: Identity) -> Bool {
        let name = topic.topicLevels.dropFirst(2).first?.split(separator: ":") ?? []
        guard name.count == 2 else { return false }
        if case .phone(let irk, _) = identity { return name[0] == "irk" && UInt128(hex: name[1]) == irk }
        let parts = name[1].split(separator: "-")
        guard ["iBeacon", "altBeacon"].contains(name[0]), let uuid = UInt128(hex: parts.dropLast(2).joined()),
            let major = UInt16(parts[parts.count - 2]), let minor = UInt16(parts[parts.count - 1])
        else { return false }
        return identity.matches(.beacon(uuid: uuid, major: major, minor: minor, power: 0))
    }

    private static func frame(inTheengsReading reading: JSON) -> Frame? {
        let numbers = ["major", "minor"].compactMap { reading[$0].number.flatMap { UInt16(exactly: $0) } }
        if let uuid = reading["uuid"].string.flatMap({ UInt128(hex: $0) }), numbers.count == 2 {
            return .beacon(uuid: uuid, major: numbers[0], minor: numbers[1], power: 0)
        }
        // A gateway without its decoder passes the advert on in hexadecimal.
        return reading["manufacturerdata"].string.flatMap([UInt8].init(hex:))?.withUnsafeBytes { Frame(type: 0xFF, $0) }
    }
}
