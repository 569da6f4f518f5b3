import Drivers
import HubCore
import Lockouts
import Services
import Templates

/// What all MQTT entities share: parsed templates and the limit on their work, devices, and assumed states.
final class SharedParts {
    private static let mostShared = 1000

    let hub: Context
    let wrongCodes: WrongPins
    let guards: TopicGuards
    let lastReadings: LastReadings
    /// The ids of the devices whose name or room an announcement has just changed.
    var changedDevices: Set<String> = []
    /// The uptime until which gateways may be repeating the states that they have kept.
    private(set) var repeatsEnd = Duration.zero
    var temperatureUnit = "°C"
    /// The plans, by their filters.
    var plans: [String: TopicPlan] = [:]
    /// How often a template has failed, and the payload has stood in for its text.
    var wholePayloadsTaken = 0
    /// The memory that the further attributes of discovered entities are counted as.
    var attributeBytes = 0
    /// The last states of entities whose devices report none, by their ids.
    let assumed: StoredTable<String>

    /// The lamps and sirens that doors warn with. It is first read at a command, when every door has named its own.
    private(set) lazy var warningEntities = Dictionary(hub.services.all(WarningEntity.self).map { ($0.id, $0) }) { $1 }

    private let world: World
    private let blindWorld: World
    private let anyText = Format.anyText
    private let templates = TemplateCache()
    private var nameSets: Set<Set<String>> = []
    private var attributeSets: [String: [String: JSON]] = [:]
    private var devices: [String: Device] = [:]
    private var event = (number: 0, steps: 0)
    private var second = (end: Duration.zero, steps: 0)

    static func shared(in hub: Context) -> SharedParts { hub.services.shared("mqtt_entities", SharedParts.init) }

    private init(hub: Context) {
        wrongCodes = .shared(in: hub)
        lastReadings = LastReadings(hub: hub)
        self.hub = hub
        guards = TopicGuards(hub: hub)
        assumed = hub.storage.table("assumed")
        world = World(hub: hub)
        blindWorld = World(hub: hub, seesEntities: false)
        hub.services.provide(
            ReportTimes { [lastReadings] id in
                // A linked device may say nothing while its values stand, and its link notices when it dies.
                lastReadings.entities[id].flatMap { $0.link == nil ? $0.heardAt ?? .zero : nil }
            })
        hub.entities.onRename { [self] renames in
            assumed.follow(renames)
            for wired in renames.entities.values.compactMap({ lastReadings.entities[$0] }) where wired.remembersState {
                wired.recallAssumedState()
                wired.show()
            }
        }
    }

    /// Rises whenever a text is made from more than a template's variables, or from a whole payload in place of one.
    var outsideLooks: Int { world.outsideLooks + blindWorld.outsideLooks + wholePayloadsTaken }

    /// Zigbee2MQTT repeats its dead devices' states too: at its start, after a rename, and half a minute after a greeting.
    func expectRepeats(for span: Duration = .seconds(45)) { repeatsEnd = max(repeatsEnd, hub.now.uptime + span) }

    func template(isDiscovered: Bool) -> Format<CachedTemplate?> {
        isDiscovered ? templates.announced : templates.written
    }

    func plan(for filter: String) -> TopicPlan {
        if let known = plans[filter] { return known }
        let plan = TopicPlan(filter: filter, parts: self)
        plans[filter] = plan
        return plan
    }

    /// Returns an equal value that other entities have, so that equal devices keep one copy between them.
    func shared(_ names: Set<String>) -> Set<String> {
        if nameSets.count > Self.mostShared { nameSets = [] }
        return nameSets.insert(names).memberAfterInsert
    }

    func shared(_ attributes: [String: JSON]) -> [String: JSON] {
        guard !attributes.isEmpty, case let text = JSON.object(attributes).text, text.utf8.count < 1000 else {
            return attributes
        }
        if attributeSets.count > Self.mostShared { attributeSets = [:] }
        if let known = attributeSets[text] { return known }
        attributeSets[text] = attributes
        return attributes
    }

    /// Counts a discovered entity's attributes against the memory that all of them may take.
    func admit(attributes: [String: JSON], of wired: MQTTEntity) throws(Failure) {
        let bytes = JSON.object(attributes).bytesInMemory
        guard attributeBytes - wired.attributeBytes + bytes <= DiscoveryLimit.allAttributeBytes else {
            throw Failure(
                "the attributes of all discovered entities may take \(DiscoveryLimit.allAttributeBytes >> 20) MiB")
        }
        attributeBytes += bytes - exchange(&wired.attributeBytes, with: bytes)
    }

    func render(_ cached: CachedTemplate, _ given: [String: Value], for wired: MQTTEntity) throws -> String {
        var variables = given
        if cached.mentionsEntity, let entity = wired.entity {
            variables["this"] = .state(world.state(of: entity, entity.snapshot))
            (variables["entity_id"], variables["name"]) = (.string(entity.id.description), .string(entity.label))
        }
        guard wired.isDiscovered else { return try cached.template.text(variables, in: world) }
        defer { spend(exchange(&blindWorld.steps, with: 0)) }
        return try cached.template.text(variables, in: blindWorld)
    }

    /// Counts work for a discovered entity, in a template's steps.
    func spend(_ steps: Int) {
        if event.number != hub.eventNumber { event = (hub.eventNumber, 0) }
        if hub.now.uptime >= second.end { second = (hub.now.uptime + .seconds(1), 0) }
        event.steps += steps
        second.steps += steps
    }

    /// Throws once discovered templates have had their share of work, so that strangers' templates cannot hold up a
    /// door.
    func checkWork() throws(Failure) {
        spend(1)
        guard event.steps > DiscoveryLimit.stepsPerMessage || second.steps > DiscoveryLimit.stepsPerSecond else {
            return
        }
        throw Failure(
            "discovered templates may take \(DiscoveryLimit.stepsPerMessage) steps a message, and \(DiscoveryLimit.stepsPerSecond) a second"
        )
    }

    /// The device that these members describe. A gateway may give its details with one of its entities only.
    func device(_ settings: Settings) -> Device? {
        func line(_ key: String) -> String? {
            settings.optional(key, anyText).flatMap { $0.isEmpty ? nil : $0.abridged(to: 200).printable }
        }
        guard let id = settings.list("identifiers", anyText).first?.abridged(to: 200).printable ?? line("name") else {
            return nil
        }
        let device = devices[id] ?? Device(id: id, name: "")
        let before = devices.updateValue(device, forKey: id).map { [$0.name, $0.area] }
        defer { if let before, before != [device.name, device.area] { changedDevices.insert(id) } }
        device.name = line("name") ?? device.name
        device.manufacturer = line("manufacturer") ?? device.manufacturer
        device.model = line("model") ?? device.model
        device.area = line("suggested_area") ?? device.area
        return device
    }

    /// Forgets the devices that nothing refers to. It goes through them all, so it does so only when there are many.
    func forgetUnusedDevices() {
        guard devices.count > 2 * DiscoveryLimit.components else { return }
        for id in Array(devices.keys) {
            guard var device = devices.removeValue(forKey: id), !isKnownUniquelyReferenced(&device) else { continue }
            devices[id] = device
        }
    }
}

extension JSON {
    /// A generous estimate, which counts the room that arrays and dictionaries keep free.
    fileprivate var bytesInMemory: Int {
        switch self {
        case .array(let items): items.reduce(80) { $0 + $1.bytesInMemory }
        case .object(let members): members.reduce(120) { $0 + 48 + $1.key.utf8.count + $1.value.bytesInMemory }
        default: 48 + (string?.utf8.count ?? 0)
        }
    }
}
