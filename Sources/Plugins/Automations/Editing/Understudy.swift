import FoundationEssentials
import HubCore
import Services

/// Stands in for the whole house in a rehearsal. Its entities follow their history, and only note their commands.
final class Understudy: Plugin {
    static let key = "understudy"
    static let layout = Layout.single

    /// The most events that the answer lists. The counts are of all.
    private static let mostEvents = 500
    /// The triggers that hear what no history holds.
    private static let unrecorded = [
        "mqtt": "MQTT messages", "signal": "signals", "tag": "scanned tags", "event": "events", "webhook": "webhooks",
        "device": "the presses of remotes", "persistent_notification": "notices", "calendar": "calendars' events",
        "event.received": "what a button has reported",
    ]

    private let hub: Context
    private let engine: Engine
    private let timer: HubTimer
    private var events: [(time: Date, kind: String, text: String, detail: String)] = []
    private var counts: [String: Int] = [:]
    private var read: Set<EntityID> = []
    private var commanded: Set<EntityID> = []
    /// The changes that are still to come, the next one last.
    private var coming: [(time: Double, entity: Entity, state: String?)] = []

    /// The entities of which nothing was recorded at this time.
    private var inGap: Set<EntityID> = []
    private var hasBegun = false

    // MARK: In the running hub

    static func part(of entity: Entity) -> JSON {
        [
            "entity": entity.json, "labels": .array(entity.labels.map(JSON.string)),
            "device": JSON(entity.device?.name),
            "event_types": .array(entity.eventTypes.map(JSON.string)),
        ]
    }

    static func surroundings(of draft: String, in hub: Context) -> [String: JSON] {
        let places = hub.services.all(Place.self).map { place -> JSON in
            [
                .string(place.name), .string(place.title), .number(place.latitude), .number(place.longitude),
                .number(place.radius),
            ]
        }
        let areas = hub.services.all(Area.self).map { area -> JSON in
            [
                "id": .string(area.id), "name": .string(area.name), "floor": JSON(area.floor),
                "labels": .array(area.labels.map(JSON.string)),
            ]
        }
        // A device's own actions are in no list, so they are looked for in the draft.
        let words = draft.split { !$0.isLetter && !$0.isNumber && $0 != "." && $0 != "_" }.map(String.init)
        let offered = Set(hub.commands.names + words).filter { hub.commands.offered($0) != nil }
        return ["places": .array(places), "areas": .array(areas), "offered": .array(offered.map(JSON.string))]
    }

    // MARK: In the rehearsal

    init(_ config: Config, hub: Context) {
        self.hub = hub
        engine = Engine.shared(in: hub)
        timer = hub.timer()
        let input = (try? JSON(parsing: Array(config.value("input", .text.secret).utf8))) ?? .null
        provideSurroundings(input)
        hub.entities.mayAddLater(in: hub.entities.domains.map(\.name).filter { $0 != .sun })
        // The draft's own entity is declared by then, and takes the place of the one that it is a draft of.
        hub.onceAllDeclared { [self] in
            for part in input["entities"].array ?? [] { add(part) }
            for (id, changes) in input["history"].object ?? [:] {
                guard let entity = EntityID(id).flatMap({ hub.entities[$0] }), entity.uniqueID == Self.key + id else {
                    continue
                }
                coming += (changes.array ?? []).compactMap(\.array).map { ($0[0].number ?? 0, entity, $0[1].string) }
            }
            coming = coming.sorted(by: \.time).reversed()
        }
        hub.onStart { [self] in playDueChanges() }
        listen()
        hub.commandLine.answer("rehearsal") { [self] _ in report() }
    }

    private func provideSurroundings(_ input: JSON) {
        for case let place? in input["places"].array?.map(\.array) ?? [] {
            var made = Place(
                name: place[0].string ?? "", latitude: place[2].number ?? 0, longitude: place[3].number ?? 0,
                radius: place[4].number ?? 0)
            made.title = place[1].string ?? ""
            hub.services.provide(made)
        }
        for area in input["areas"].array ?? [] {
            var made = Area(id: area["id"].string ?? "", name: area["name"].string ?? "")
            made.floor = area["floor"].string
            made.labels = Set(area["labels"].texts)
            hub.services.provide(made)
        }
        hub.services.provide(WebAddress(url: ""))
        for name in input["offered"].texts where hub.commands.offered(name) == nil {
            hub.commands.offer(Action(name, "", fields: nil)) { _ in .ok }
        }
    }

    private func add(_ part: JSON) {
        let shown = part["entity"]
        guard let id = shown["id"].string.flatMap(EntityID.init), id.domain != .sun,
            let entity = hub.entities.add(id, uniqueID: Self.key + id.description)
        else { return }
        entity.title = shown["name"].string
        entity.deviceClass = shown["device_class"].string
        entity.unit = shown["unit"].string
        entity.traits = Set(shown["traits"].texts)
        entity.attributes = shown["attributes"].object?.filter { $0.key != "in_zones" } ?? [:]
        entity.area = shown["area"].string
        entity.category = shown["category"].string
        entity.isHidden = shown["hidden"] == true
        entity.isEntrance = shown["lets_in"] == true
        entity.journalsItself = true
        entity.labels = Set(part["labels"].texts)
        entity.eventTypes = part["event_types"].texts
        entity.device = shown["device_id"].string.map { Device(id: $0, name: part["device"].string ?? "") }
        if let ends = shown["range"].array?.compactMap(\.number), ends.count == 2 { entity.range = ends[0]...ends[1] }
        if shown["takes_commands"] == true { entity.onAction(only: Set(shown["actions"].texts)) { _ in .ok } }
    }

    private func playDueChanges() {
        let now = hub.now.date.timeIntervalSince1970
        while let (time, entity, state) = coming.last, time <= now + 0.001 {
            coming.removeLast()
            // Nobody saw what happened in a gap, so neither its start nor its end is news.
            hub.cause.isOldNews = hub.cause.isOldNews || state == nil || inGap.contains(entity.id)
            if state == nil { inGap.insert(entity.id) } else { inGap.remove(entity.id) }
            if entity.id.domain == .person || entity.id.domain.word == "device_tracker" {
                let zones = hub.services.all(Place.self).filter { $0.state == state }
                entity.attributes["in_zones"] = .array(zones.map { "zone.\($0.name)" })
            }
            entity.state = state ?? "unknown"
            // Each change is an event of its own, but the first states are there before the draft is armed.
            if hasBegun { break }
        }
        hasBegun = true
        if let next = coming.last { timer.start(after: .seconds(max(0, next.time - now)), playDueChanges) }
    }

    private func listen() {
        engine.world.onRead = { [self] in read.insert($0.id) }
        engine.onOutcome = { [self] in note($0) }
        hub.commands.observe { [self] action, command, entity in
            if let entity { commanded.insert(entity.id) }
            let data = command.data.sorted(by: \.key).map {
                ($0.key, ($0.value.scalarText ?? $0.value.text).abridged(to: 80))
            }
            note("did", Wording(hub: hub).call(action, on: entity?.label ?? "", data: data))
        }
        hub.subscribe("#") { [self] message in
            if !hub.topics.isUnderPrefix(message.topic) { note("did", "publish on \(message.topic)") }
        }
        hub.journal.onEvent { [self] type, event in
            if type == "note" { note("did", "note “\(event["reason"]?.string ?? "")”") }
            if event["problem"] != nil { note("failed", event["reason"]?.string ?? "") }
        }
    }

    private func note(_ trace: Trace) {
        let result = trace.account
        let kind = result.begins(with: "not run") ? "not_run" : result.begins(with: "failed") ? "failed" : "ran"
        note(kind, trace.cause, detail: result == "done" ? "" : result, at: hub.now.date(atUptime: trace.start))
    }

    private func note(_ kind: String, _ text: String, detail: String = "", at time: Date? = nil) {
        counts[kind, default: 0] += 1
        events.append((time ?? hub.now.date, kind, text, detail))
        if events.count == 2 * Self.mostEvents { events.removeFirst(Self.mostEvents) }
    }

    private func report() -> Reply {
        let draft = engine.inOrder.first
        for run in draft?.runs ?? [] { note(run.trace) }
        let inOrder = events.suffix(Self.mostEvents).sorted {
            ($0.time, $0.kind == "did" ? 1 : 0) < ($1.time, $1.kind == "did" ? 1 : 0)
        }
        let rows = inOrder.map { event -> JSON in
            [
                "time": .string(event.time.rfc3339), "kind": .string(event.kind), "text": .string(event.text),
                "detail": .string(event.detail),
            ]
        }
        let watched = read.union(engine.watched)
        func recorded(_ ids: some Sequence<EntityID>) -> JSON {
            let played = ids.filter {
                hub.entities[$0]?.uniqueID.begins(with: Self.key) == true && $0.domain.word != "zone"
            }
            return .array(played.map { "\($0)" })
        }
        return .ok([
            "events": .array(rows), "counts": .object(counts.mapValues { JSON($0) }),
            "read": recorded(watched),
            "named": recorded(Set(draft?.namedEntities.map(\.id) ?? []).subtracting(watched)),
            "limits": .array(limits(of: draft, watching: watched).map(JSON.string)),
        ])
    }

    /// What the history cannot tell about this draft.
    private func limits(of draft: Routine?, watching watched: Set<EntityID>) -> [String] {
        let text = draft?.config.node.orderedJSON ?? ""
        let kinds = (draft as? Automation)?.triggerKinds ?? []
        let unheard = Set(kinds.compactMap { Self.unrecorded[$0] }).sorted()
        func names(_ ids: Set<EntityID>) -> String {
            ids.compactMap { hub.entities[$0]?.label }.sorted().joined(separator: ", ")
        }
        let doors = commanded.filter { hub.entities[$0]?.canLetIn == true }
        let both = commanded.intersection(watched)
        let limits: [(applies: Bool, sentence: String)] = [
            (
                !unheard.isEmpty,
                "The history does not hold \(unheard.joined(separator: " or ")), so those triggers are not tried."
            ),
            (kinds.contains("homeassistant"), "The hub counts as started once, at the beginning."),
            (text.includes("attr"), "The history holds no attributes, so they count as they are now."),
            (text.includes("response_variable"), "No action gives an answer here."),
            (!both.isEmpty, "\(names(both)) follows its history, and not the draft's commands."),
            (!doors.isEmpty, "\(names(doors)) has rules of its own, and may refuse."),
            (draft?.awaited != nil, "The hub does not have \(draft?.awaited?.description ?? "")."),
        ]
        return limits.filter(\.applies).map(\.sentence)
    }
}

extension JSON {
    fileprivate var texts: [String] { array?.compactMap(\.string) ?? [] }
}
