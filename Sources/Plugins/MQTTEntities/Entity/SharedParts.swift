import Drivers
import HubCore
import Lockouts
import Templates

/// What all MQTT entities share: parsed templates and the limit on their work, devices, and assumed states.
final class SharedParts {
    /// A parsed template. Hundreds of entities have the same one.
    final class CachedTemplate {
        fileprivate let template: Template
        fileprivate let mentionsEntity: Bool
        /// The NAME of a template that is just `{{ value_json.NAME }}`. Most devices have one, and it needs no
        /// rendering.
        let member: String?

        init(_ template: Template) {
            self.template = template
            mentionsEntity = ["this", "entity_id", "name"].contains(where: template.source.contains)
            let inside = template.source.filter { $0 != " " }.trimmingPrefix("{{value_json.").dropLast(2)
            let isPlain =
                template.source.trimmed == "{{ value_json.\(inside) }}"
                || template.source.trimmed == "{{value_json.\(inside)}}"
            member =
                isPlain && EntityID(.sensor, inside.lowercased()).isWellFormed && inside.first?.isNumber == false
                ? String(inside) : nil
        }
    }

    let hub: Context
    let wrongCodes: WrongPins
    let guards: TopicGuards
    let lastReadings: LastReadings
    /// The ids of the devices whose name or room an announcement has just changed.
    var changedDevices: Set<String> = []
    var prefersFahrenheit = false
    /// The last states of entities whose devices report none, by their ids.
    let assumed: StoredTable<String>

    /// The lamps and sirens that doors warn with. It is first read at a command, when every door has named its own.
    private(set) lazy var warningEntities = Dictionary(hub.services.all(WarningEntity.self).map { ($0.id, $0) }) { $1 }

    private let world: World
    private let blindWorld: World
    private var templates: [String: CachedTemplate] = [:]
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
        hub.entities.onRename { [self] renames in
            assumed.follow(renames)
            for wired in renames.entities.values.compactMap({ lastReadings.entities[$0] }) where wired.remembersState {
                wired.recallAssumedState()
                wired.show()
            }
        }
    }

    var template: Format<CachedTemplate?> {
        Format(example: "\"{{ value_json.state }}\"", placeholder: nil) { [self] text throws(BadValue) in
            if let known = templates[text] { return known }
            if templates.count >= DiscoveryLimit.entities { templates = [:] }
            templates[text] = text.isEmpty ? nil : try Format.template.parse(text).map(CachedTemplate.init)
            return templates[text]
        }.shown { JSON($0?.template.source) }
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
            settings.optional(key, .anyText).flatMap { $0.isEmpty ? nil : $0.abridged(to: 200).printable }
        }
        guard let id = settings.list("identifiers", .anyText).first?.abridged(to: 200).printable ?? line("name") else {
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
