import ESPHomeAPI
import FoundationEssentials
import HubCore

/// One entity of a device.
final class Part {
    let kind: Kind
    let listing: Record
    let name: String
    /// The members that address the entity in an order.
    let address: [String: JSON]
    /// Home Assistant's unique id for the entity.
    let uniqueID: String
    /// The start of the entity's topics, which stays the same when the list around it changes.
    let stem: String
    /// The entity's last report in the present connection.
    var state: Record?

    /// Whether a switch, a light or a binary sensor is on. Nil while it has no state.
    var isOn: Bool? { state.flatMap { $0.flag("is_missing") ? nil : $0.flag("state") } }
    var number: Double? { state.flatMap { $0.flag("is_missing") ? nil : $0["state"].number } }
    var isGarageDoor: Bool { isOne(of: .cover) && ["garage", "gate"].contains(listing.text("class")) }

    fileprivate init(_ kind: Kind, _ listing: Record, mac: String) {
        self.kind = kind
        self.listing = listing
        name = listing.text("name")
        address = ["key": listing["key"], "device": listing["device"]]
        uniqueID = "\(mac)/\(listing.whole("device"))/\(kind.messages.name)/\(name)"
        stem = String(uniqueID.utf8.stableHash, radix: 36)
    }

    func isOne(of kinds: EntityMessages...) -> Bool { kinds.contains { $0 === kind.messages } }
}

/// What a device says that it is and has. It is stored, so that its entities are there before it is connected.
final class Contents {
    /// One message of the device's list, as it came.
    struct Entry: Codable, Equatable {
        let id: Int
        let body: Data
    }

    private struct Address: Hashable {
        let id: Int
        let device: Int
        let key: Int

        init(_ id: Int, _ record: Record) { (self.id, device, key) = (id, record.whole("device"), record.whole("key")) }
    }

    static let mostEntries = 500
    static let mostBytes = 256 * 1024

    let entries: [Entry]
    let device: Record
    let mac: String
    let parts: [Part]
    let actions: [Record]
    private let byAddress: [Address: Part]

    var name: String { device.text("name") }
    var title: String { device.text("title").isEmpty ? name : device.text("title") }
    var sleeps: Bool { device.flag("sleeps") }
    var deviceID: String { Self.deviceID(mac: mac) }

    static func deviceID(mac: String) -> String { "\(ESPHome.key):\(mac)" }

    /// The first entry is the device's word of itself. Returns nil if that cannot be read.
    init?(_ entries: [Entry]) {
        guard let first = entries.first, let device = Schema.device.unpack(Array(first.body)),
            let mac = device.text("mac").asMAC
        else { return nil }
        self.entries = entries
        self.device = device
        self.mac = mac
        parts = entries.compactMap { entry in
            Kind.byListing[entry.id].flatMap { kind in
                kind.messages.listing.unpack(Array(entry.body)).map { Part(kind, $0, mac: mac) }
            }
        }
        actions = entries.filter { $0.id == Schema.action.id }.compactMap { Schema.action.unpack(Array($0.body)) }
        byAddress = Dictionary(
            parts.compactMap { part in part.kind.messages.state.map { (Address($0.id, part.listing), part) } }
        ) { first, _ in first }
    }

    /// The entity that a report with this message's id is about.
    func part(reportedBy id: Int, _ state: Record) -> Part? { byAddress[Address(id, state)] }

    /// The entities of these kinds that have a name, in any spelling. One without a name goes by the device's.
    func parts(named wanted: String, of kinds: [EntityMessages]) -> [Part] {
        let fitting = parts.filter { part in kinds.contains { part.isOne(of: $0) } }
        let exact = fitting.filter { $0.name == wanted }
        return exact.isEmpty ? fitting.filter { ($0.name.isEmpty ? title : $0.name).isSpelling(of: wanted) } : exact
    }
}

extension String {
    func isSpelling(of other: String) -> Bool { self == other || slug?.isEmpty == false && slug == other.slug }
}
