import HubCore

/// Turns components into entities, and keeps track of what became of each.
final class Inventory {
    final class Item: Hashable {
        /// The component's platform with its unique id, or else with where it was announced.
        let key: String
        let topic: String
        var device: Device?
        /// The entity's id, or a description of a component that is no entity.
        var label: String
        /// The entity's id before the owner's renaming.
        var givenID: EntityID?
        var wired: MQTTEntity?
        /// Makes the entity's name, which starts with the name of its device. Nil if the owner has named the entity.
        fileprivate var naming: Naming?
        var isDisabled = false
        /// If the component duplicates a configured door or its relay, the section of the relay that it would move.
        var twinOf: String?
        var whyLeftOut: String?
        /// The announced component, if it is a garage door or a gate.
        var door: Component? { doors.first }
        /// Holds `door`, which would take ten times the room in the items that have none.
        fileprivate var doors: [Component] = []
        fileprivate var wildcards = 0
        fileprivate var marksDoor = false
        /// The command topics of a switch, button or cover. They could move a garage door, if the device has one.
        fileprivate var openerTopics: [String] = []

        /// Whether the item is of a ``Link``. All of such a device counts as one, whatever parts it divides itself into.
        fileprivate var isLinked = false

        fileprivate init(key: String, topic: String, label: String) {
            self.key = key
            self.topic = topic
            self.label = label
        }

        static func == (a: Item, b: Item) -> Bool { a === b }

        func hash(into hasher: inout Hasher) { hasher.combine(ObjectIdentifier(self)) }
    }

    private static let guardedPlatforms = ["lock", "alarm_control_panel", "cover", "switch", "button", "binary_sensor"]
    private static let ignored = Failure("its device is ignored")
    private static let unguarded = Failure("the hub has seen too many locks and doors")

    /// The owner's settings. `discovery` sets them before the first entity is made.
    var overrides = Overrides()
    /// Why a whole message was left out, by its topic.
    var refusals: [String: String] = [:]
    /// Called to forget the announcement on a topic.
    var onForget: (_ topic: String) -> Void = { _ in }
    /// The devices that other plugins speak to, by their sections.
    private(set) var links: [String: Link] = [:]
    /// The items, by the topic of the message that announced them.
    private(set) var items: [String: [Item]] = [:]
    /// Called with the topic of a message that was left out over a unique id, once that id has become free.
    var onVacancy: (_ topic: String) -> Void = { _ in }

    private let hub: Context
    private let parts: SharedParts
    private lazy var names = EntityNames(
        reserving: overrides.entities.values.compactMap(\.rename) + overrides.fixedIDs.values,
        renamed: overrides.entities.compactMap { $1.rename == nil ? nil : $0 }, hub: hub)
    /// How the unique ids of linked devices begin.
    private var reservedPrefixes: Set<String> = []
    private let kinds = Dictionary(platforms.map { ($0.domain, $0) }) { $1 }
    private var byKey: [String: Item] = [:]
    private var waiting: [String: String] = [:]
    /// For each device with a garage door, how many of its entities show that.
    private var doorDevices: [String: Int] = [:]
    /// For each device, the command topics of its switches, buttons and covers, by their ids.
    private var openers: [String: [String: [String]]] = [:]
    /// For each device with a lock, an alarm or a door, the first of those.
    private var entrances: [String: EntityID] = [:]
    private var needsGuards = true
    /// The items of each device, by its id.
    private var byDevice: [String: Set<Item>] = [:]
    private var count = (components: 0, entities: 0, wildcards: 0)

    static func shared(in hub: Context) -> Inventory { hub.services.shared(Discovery.key, Inventory.init) }

    private init(hub: Context) {
        self.hub = hub
        parts = SharedParts.shared(in: hub)
        hub.entities.mayAddLater(in: platforms.map { .init(word: $0.domain) })
        DeviceList(inventory: self, hub: hub).register()
        DeviceRoutes(inventory: self, hub: hub).register()
        hub.onBrokerChange { [self] in
            hub.longWork.forEach(of: all, about: "the broker's coming or going", holdingMessages: true) {
                $0.wired?.brokerChanged()
            }
        }
    }

    var all: [Item] { items.sorted { $0.key < $1.key }.flatMap(\.value) }

    var deviceIDs: [String] { Array(byDevice.keys) }

    func add(_ link: Link) {
        links[link.section] = link
        reservedPrefixes.insert(link.section.prefix { $0 != "." } + ":")
    }

    func removeLink(_ section: String) {
        try? replace(on: section, with: [])
        links[section] = nil
    }

    func hasDoor(_ section: String) -> Bool { doorDevices[section] != nil }

    func refuse(_ topic: String, _ reason: String) {
        if refusals.count < DiscoveryLimit.refusals { refusals[topic] = reason }
        hub.complain("The announcement on \(topic.abridged(to: 200).printable) was left out: \(reason).")
    }

    /// Replaces all that the message on `topic` describes. An entity that was there before stays the same one.
    ///
    /// A message that `isStored` was taken while every lock could still be guarded, so it is taken again.
    func replace(on topic: String, with components: [Component], keepingIDs: Bool = false, isStored: Bool = false)
        throws(Failure)
    {
        needsGuards = !isStored
        let old = items[topic] ?? []
        guard count.components - old.count + components.count <= DiscoveryLimit.components else {
            throw Failure("the hub takes \(DiscoveryLimit.components) components at most")
        }
        var earlier: [String: Item] = [:]
        for item in old where byKey[item.key] === item {
            earlier[item.key] = item
            byKey[item.key] = nil
            tally(item, by: -1)
        }
        for item in old where waiting[item.key] == topic { waiting[item.key] = nil }
        let keys = components.map {
            let key = $0.platform + " " + ($0["unique_id"].scalarText ?? "\(topic) \($0.name)")
            return names.stored(for: key)?.key ?? key
        }
        // Withdrawn components are taken out first, so that their ids are free for the new ones.
        for key in earlier.isEmpty ? [] : Set(earlier.keys).subtracting(keys).sorted() {
            earlier.removeValue(forKey: key).map(takeOut)
            if !keepingIDs { names.release(key) }
            waiting.removeValue(forKey: key).map(onVacancy)
        }
        let new = keys.indices.map {
            take(components[$0], as: keys[$0], on: topic, replacing: earlier.removeValue(forKey: keys[$0]))
        }
        items[topic] = new.isEmpty ? nil : new
        count.components += new.count - old.count
        followChangedDevices()
        parts.forgetUnusedDevices()
        names.releaseAll { byKey[$0] != nil }
    }

    /// Whether the message has an entity that was left out since no more locks can be guarded. It must not be stored.
    func lacksGuards(on topic: String) -> Bool {
        parts.guards.isFull && items[topic]?.contains { $0.whyLeftOut == Self.unguarded.description } == true
    }

    /// Updates all entities of a changed device, since a gateway may give its new name or room with one entity only.
    private func followChangedDevices() {
        for item in exchange(&parts.changedDevices, with: []).sorted().flatMap(items(ofDevice:)) {
            if let naming = item.naming { item.wired?.entity?.title = naming.title(on: item.device) }
            item.wired?.entity?.showAgain()
        }
    }

    func items(ofDevice id: String) -> [Item] { byDevice[id]?.sorted { $0.key < $1.key } ?? [] }

    private func take(_ component: Component, as key: String, on topic: String, replacing earlier: Item?) -> Item {
        let item = Item(
            key: key, topic: topic,
            label: (component.name.isEmpty ? topic : "\(topic) \(component.name)").trimmed.abridged(to: 200))
        item.isLinked = links[topic] != nil
        guard item.isLinked || !reservedPrefixes.contains(where: (component["unique_id"].string ?? "").begins) else {
            item.whyLeftOut = "its unique_id is that of a device which the hub connects to itself"
            return item
        }
        guard byKey[key] == nil else {
            (item.whyLeftOut, waiting[key]) = ("another entity has its unique_id", topic)
            return item
        }
        byKey[key] = item
        do { try build(item, from: component, replacing: earlier?.wired) } catch { item.whyLeftOut = "\(error)" }
        if item.wired == nil { earlier.map(takeOut) }
        tally(item, by: 1)
        return item
    }

    private func takeOut(_ item: Item) {
        let entity = item.wired?.entity
        item.wired?.detach()
        entity?.remove()
        guard let entity else { return }
        parts.assumed.setSoon(nil, as: entity.id.description)
        parts.lastReadings.keep(nil, of: entity)
    }

    private func tally(_ item: Item, by step: Int) {
        if item.wired != nil, item.givenID != nil { count.entities += step }
        count.wildcards += step * item.wildcards
        guard let device = item.device?.id else { return }
        if step > 0 { byDevice[device, default: []].insert(item) } else { byDevice[device]?.remove(item) }
        if byDevice[device]?.isEmpty == true { byDevice[device] = nil }
        let id = item.isLinked ? item.topic : device
        if !item.openerTopics.isEmpty { openers[id, default: [:]][item.label] = step > 0 ? item.openerTopics : nil }
        if openers[id]?.isEmpty == true { openers[id] = nil }
        let before = doorDevices[id] ?? 0
        if item.marksDoor { doorDevices[id] = before + step == 0 ? nil : before + step }
        guard step > 0, doorDevices[id] != nil else { return }
        for (entity, topics) in before == 0 ? openers[id] ?? [:] : [item.label: item.openerTopics] {
            parts.guards.protect(topics, for: entity, as: .opener)
        }
    }

    // MARK: One component

    private func build(_ item: Item, from component: Component, replacing earlier: MQTTEntity?) throws(Failure) {
        let settings = Settings(component.members)
        let wiring = Wiring(settings, parts: parts)
        wiring.wired.link = links[item.topic]
        item.marksDoor = component.hints.marksDoor
        item.device = parts.device(settings.section("device"))
        let isIgnored = overrides[item.device].isIgnored
        guard let platform = kinds[component.platform] else {
            guard !isIgnored else { throw Self.ignored }
            switch component.platform {
            case "device_automation": item.label = wiring.wireTrigger(of: item.device)
            case "tag": item.label = wiring.wireTagReader(of: item.device)
            default: throw Failure("the hub has no domain \(component.platform.abridged(to: 40).printable)")
            }
            try admit(wiring, as: item)
            return wiring.wired.attach(to: nil, replacing: earlier)
        }
        let uniqueID = component["unique_id"].scalarText ?? item.key
        let naming = Naming(settings, platform: platform)
        let given =
            overrides.fixedIDs[item.key]
            ?? names.id(
                for: item.key, uniqueID: uniqueID, in: .init(word: platform.domain),
                wishes: naming.wishes(settings, on: item.device))
        let own = overrides.entities[given] ?? .init()
        let id = own.rename ?? given
        wiring.ownDeviceClass = own.deviceClass
        wiring.ownUnit = own.shownUnit
        wiring.ownPrecision = own.precision
        wiring.isSecret = own.isSecret
        item.givenID = given
        item.label = id.description
        if let stored = names.stored(for: item.key)?.id, stored == item.label { item.label = stored }
        item.isDisabled = !(own.isEnabled ?? settings.flag("enabled_by_default", true))
        if !item.isDisabled && !isIgnored || Self.guardedPlatforms.contains(component.platform) {
            wiring.wire(platform)
            secure(wiring, of: component, as: item, isTrusted: own.trustsBroker)
        }
        guard !isIgnored else { throw Self.ignored }
        item.twinOf = component.hints.twinOf ?? relay(behind: wiring.wired, platform: component.platform)
        if item.twinOf != nil, own.isEnabled != true || item.isLinked { item.isDisabled = true }
        guard !item.isDisabled else { return }
        guard count.entities < DiscoveryLimit.entities else {
            throw Failure("the hub takes \(DiscoveryLimit.entities) discovered entities at most")
        }
        try admit(wiring, as: item)
        guard
            let entity = earlier?.entity
                ?? hub.entities.add(id, uniqueID: uniqueID)
        else {
            item.wired = nil
            throw Failure("another entity has the id \(id)")
        }
        wiring.wired.attach(to: entity, replacing: earlier)
        item.naming = own.name == nil ? naming : nil
        entity.title = own.name ?? naming.title(on: item.device)
        entity.device = item.device
        if let isHidden = own.isHidden { entity.isHidden = isHidden }
        if let area = own.area ?? overrides[item.device].area { entity.area = area }
        noteEntrance(of: entity, isTrusted: own.trustsBroker)
        if earlier != nil { entity.showAgain() }
    }

    /// A lock's buttons and settings can open it or keep it open, so commanding them takes the right to the lock.
    private func noteEntrance(of entity: Entity, isTrusted: Bool) {
        func isControl(_ entity: Entity) -> Bool {
            entity.takesCommands && !entity.canLetIn && !["light", "siren"].contains(entity.id.domain.word)
        }
        let device = entity.device?.id
        // The owner gives an entity `trust_broker` because its topic reaches an entrance, so it counts as its own door.
        let door = device.flatMap { entrances[$0] } ?? (isTrusted ? entity.id : nil)
        entity.affectedDoor = isControl(entity) ? door : nil
        guard let device, entity.canLetIn, entrances[device].flatMap({ hub.entities[$0] }) == nil else { return }
        entrances[device] = entity.id
        for other in items(ofDevice: device).compactMap(\.wired?.entity) where isControl(other) {
            other.affectedDoor = entity.id
        }
    }

    /// The relay under `garage:` that takes the entity's orders. Such an entity could never be commanded.
    private func relay(behind wired: MQTTEntity, platform: String) -> String? {
        guard ["cover", "switch", "button"].contains(platform) else { return nil }
        return wired.outlets.lazy.compactMap { self.hub.claims.relay(takingOrdersOn: $0.topic) }.first
    }

    private func admit(_ wiring: Wiring, as item: Item) throws(Failure) {
        let filters = wiring.wired.inlets.map(\.filter)
        let wired = wiring.wired
        let wildcards = filters.count(where: \.hasWildcard)
        if let problem = wiring.settings.problem ?? filters.lazy.compactMap(parts.guards.objection(toReading:)).first {
            throw Failure(problem)
        }
        guard filters.count <= DiscoveryLimit.topicsPerEntity else {
            throw Failure("it reads over \(DiscoveryLimit.topicsPerEntity) topics")
        }
        guard count.wildcards + wildcards <= DiscoveryLimit.wildcardFilters else {
            throw Failure("the hub takes \(DiscoveryLimit.wildcardFilters) topics with wildcards at most")
        }
        guard !needsGuards || !parts.guards.isFull || wired.outlets.isEmpty else { throw Self.unguarded }
        item.wired = wired
        item.wildcards = wildcards
    }

    /// Sees to it that the entity moves no garage door, and opens nothing in another's name.
    ///
    /// This also runs for an entity that is disabled or ignored, whose topics others could otherwise take.
    private func secure(_ wiring: Wiring, of component: Component, as item: Item, isTrusted: Bool) {
        let wired = wiring.wired
        let guards = parts.guards
        let id = item.label
        var topics = wired.outlets.map(\.topic)
        if !topics.isEmpty, let topic = wired.link?.brokerTopic { topics.append(topic) }
        // The owner has chosen a linked device, so an update of its firmware may change its commands.
        let fingerprint = topics.isEmpty || item.isLinked ? "" : component.fingerprintOfCommands
        let isHarmless = component.hints.isHarmless && !wired.isGarageDoor
        if isHarmless { guards.release(id) }
        if wired.isGarageDoor {
            guards.protect(topics, for: id, as: .opener)
            item.doors = [component]
        } else if wired.entrance != nil || isTrusted {
            guards.protect(topics, for: id, as: wired.entrance == nil ? .trusted : .entrance, fingerprint: fingerprint)
        }
        if !isTrusted { guards.endTrust(in: id) }
        item.marksDoor = item.marksDoor || wired.isGarageDoor || wiring.deviceClass == "garage_door"
        item.openerTopics = ["switch", "button", "cover"].contains(component.platform) && !isHarmless ? topics : []
        wired.isTrusted = isTrusted
        wired.objection = { [topics] wired in
            guards.objection(toCommandsOf: id, on: topics, fingerprint: fingerprint, isTrusted: isTrusted).map {
                wired.isGarageDoor ? $0 : wired.link?.whyGuarded ?? $0
            }
        }
        guard let (topic, payload) = component.question else { return }
        wired.onOnline = { wired in
            guard Topics.isPublishable(topic),
                guards.objection(toWriting: topic, as: id, isTrusted: false) == nil
            else { return }
            wired.hub.broker.forwardUnheard(topic, payload, retain: false, confirmed: false)
        }
    }
}
