import HubCore

/// What one Zigbee2MQTT lists of the devices that doors rely on: their addresses, their groups, and what can be asked.
final class ZigbeeNetwork {
    /// What the gateway lists of one device. It is stored, so that a relay is guarded from the start, before the
    /// gateway has spoken.
    struct Listing: Codable, Equatable {
        var address: String?
        /// The device's friendly name, which the owner may have changed since writing the configuration.
        var name: String?
        /// The names and the numbers of the groups that hold the device.
        var groups: [String] = []
        /// The properties that the gateway can read from the device at any time.
        var askable: [String] = []
    }

    private struct Device: Sendable {
        let address: String
        let name: String
        let askable: [String]
    }

    private struct Group: Sendable {
        let names: [String]
        let addresses: [String]
    }

    /// The bit of a property's `access` that allows `/get`.
    private static let gettable = 4

    private let hub: Context
    private let listings: Stored<[String: Listing]>
    private var followedNames: Set<String> = []
    /// The network's groups, or nil until the gateway has listed them.
    private var groups: [Group]?
    /// For each topic, the list that came while the one before it was being read.
    private var waitingLists: [String: [UInt8]] = [:]
    private var topicsBeingRead: Set<String> = []

    static func shared(base: String, hub: Context) -> ZigbeeNetwork {
        hub.services.shared("zigbee.\(base)") { ZigbeeNetwork(base: base, hub: $0) }
    }

    private init(base: String, hub: Context) {
        self.hub = hub
        listings = hub.stored("listings", default: [:])
        follow("\(base)/bridge/devices", reading: Self.device) { [self] in update(devices: $0) }
        follow("\(base)/bridge/groups", reading: Self.group) { [self] in
            groups = $0
            update(devices: [])
        }
    }

    /// Returns a function that looks up the latest listing of the device or group that has this name or address.
    func listing(of name: String) -> () -> Listing {
        followedNames.insert(name)
        return { [listings] in listings.value[name] ?? Listing() }
    }

    private func update(devices: [Device]) {
        listings.value = Dictionary(
            uniqueKeysWithValues: followedNames.map { name in
                var listing = listings.value[name] ?? Listing()
                if let device = devices.first(where: { [$0.name, $0.address].contains(name) })
                    ?? devices.first(where: { $0.address == listing.address })
                {
                    listing = Listing(
                        address: device.address, name: device.name, groups: listing.groups, askable: device.askable)
                }
                if let groups {
                    listing.groups = groups.filter {
                        $0.names.contains(name) || $0.addresses.contains { $0 == listing.address }
                    }
                    .flatMap(\.names)
                }
                return (name, listing)
            })
    }

    // MARK: Reading the lists

    /// A large house's list takes a Pi most of a second to parse, so a worker does that, one list at a time.
    private func follow<Item: Sendable>(
        _ topic: String, reading read: @escaping @Sendable (JSON) -> Item?, _ take: @escaping ([Item]) -> Void
    ) {
        func readNext() {
            guard let payload = waitingLists[topic], topicsBeingRead.insert(topic).inserted else { return }
            waitingLists[topic] = nil
            let work: @Sendable () throws(Failure) -> [Item] = { () throws(Failure) in
                guard let items = try JSON(parsing: payload).array else { throw Failure("it is no list") }
                return items.compactMap(read)
            }
            func finish(_ result: Result<[Item], Failure>) {
                topicsBeingRead.remove(topic)
                do { take(try result.get()) } catch { hub.complain("Dropped a message on \(topic): \(error).") }
                readNext()
            }
            if let io = hub.io { io.run(work, then: finish) } else { finish(Result(catching: work)) }
        }
        hub.broker.subscribeToList(topic) { [self] message in
            guard !message.payload.isEmpty else { return }
            waitingLists[topic] = message.payload
            readNext()
        }
    }

    @Sendable private static func device(_ json: JSON) -> Device? {
        guard let address = json["ieee_address"].string else { return nil }
        // A device on a battery sleeps, and would answer late or never.
        let isAwake = json["type"] == "Router" || json["power_source"].string?.lowercased().contains("mains") == true
        let exposes = json["definition"]["exposes"].array ?? []
        let properties = exposes + exposes.flatMap { $0["features"].array ?? [] }
        let askable = properties.filter { ($0["access"].number.flatMap { Int(exactly: $0) } ?? 0) & gettable != 0 }
        return Device(
            address: address, name: json["friendly_name"].string ?? address,
            askable: isAwake ? askable.compactMap { $0["property"].string } : [])
    }

    @Sendable private static func group(_ json: JSON) -> Group? {
        Group(
            names: [json["friendly_name"], json["id"]].compactMap(\.scalarText),
            addresses: json["members"].array?.compactMap { $0["ieee_address"].string } ?? [])
    }
}
