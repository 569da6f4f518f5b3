import Glibc
import HubCore

/// A device that listens for beacons and reports them through the broker.
enum Gateway {
    case espresense(room: String)
    /// Theengs Gateway and OpenMQTTGateway, which share a format.
    case theengs(name: String)

    static func all(in listener: Config) -> [Gateway] {
        let found = [
            listener.optional("espresense", .topic).map(Gateway.espresense),
            listener.optional("theengs", .topic).map(Gateway.theengs),
        ].compactMap(\.self)
        if found.isEmpty, !listener.isBroken {
            listener.fault(nil, "this names no listener", fix: "Write espresense: ROOM or theengs: GATEWAY")
        }
        return found
    }

    var statusTopic: String {
        switch self {
        case .espresense(let room): "espresense/rooms/\(room)/status"
        case .theengs(let name): "home/\(name)/LWT"
        }
    }

    func listen(for id: BeaconID, hub: Context, heard: @escaping (_ distance: Double?, _ isRetained: Bool) -> Void) {
        func report(_ reading: JSON, _ message: Message) { heard(Self.distance(in: reading), message.isRetained) }
        switch self {
        case .espresense(let room):
            var lastTopic: String?
            hub.subscribe("espresense/devices/+/\(room)") { message in
                guard !message.payload.isEmpty,
                    message.topic == lastTopic || Self.beacon(inESPresenseTopic: message.topic).map(id.covers) == true
                else { return }
                lastTopic = message.topic
                let reading = try message.json()
                guard reading["id"].string != nil else { throw Failure("it is no ESPresense reading") }
                report(reading, message)
            }
        case .theengs(let name):
            hub.subscribe("home/\(name)/BTtoMQTT/#") { message in
                guard !message.payload.isEmpty else { return }
                let reading = try message.json()
                if Self.beacon(inTheengsReading: reading).map(id.covers) == true { report(reading, message) }
            }
        }
    }

    /// The third level is `iBeacon:UUID-MAJOR-MINOR`, where the UUID has dashes of its own.
    private static func beacon(inESPresenseTopic topic: String) -> BeaconID? {
        let name = topic.topicLevels.dropFirst(2).first?.split(separator: ":") ?? []
        guard name.count == 2, ["iBeacon", "altBeacon"].contains(name[0]) else { return nil }
        let parts = name[1].split(separator: "-")
        guard let uuid = BeaconID.digits(of: parts.dropLast(2).joined()) else { return nil }
        return BeaconID(uuid: uuid, major: Int(parts[parts.count - 2]), minor: Int(parts[parts.count - 1]))
    }

    private static func beacon(inTheengsReading reading: JSON) -> BeaconID? {
        if let uuid = reading["uuid"].string.flatMap({ BeaconID.digits(of: $0) }) {
            let numbers = ["major", "minor"].map { reading[$0].number.flatMap { Int(exactly: $0) } }
            return BeaconID(uuid: uuid, major: numbers[0], minor: numbers[1])
        }
        // A gateway without its decoder passes the advert on in hexadecimal.
        guard let hex = reading["manufacturerdata"].string?.lowercased(), hex.count == 50, hex.hasPrefix("4c000215"),
            let uuid = BeaconID.digits(of: hex.dropFirst(8).prefix(32))
        else { return nil }
        return BeaconID(
            uuid: uuid, major: Int(hex.suffix(10).prefix(4), radix: 16), minor: Int(hex.suffix(6).prefix(4), radix: 16))
    }

    /// The gateway's own figure, or else one from the signal's loss in free space.
    private static func distance(in reading: JSON) -> Double? {
        var metres = reading["distance"].number
        if metres == nil, let rssi = reading["rssi"].number, let atOneMetre = reading["txpower"].number {
            metres = pow(10, (atOneMetre - rssi) / 20)
        }
        return metres.flatMap { (0...1000).contains($0) ? $0 : nil }
    }
}
