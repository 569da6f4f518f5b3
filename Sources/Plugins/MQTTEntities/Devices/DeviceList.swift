import HubCore
import Services

/// `hubd devices`, and discovery's part of `hubd status`.
struct DeviceList {
    /// The most reasons that `hubd status` lists. More would bury the doors.
    private static let mostReasons = 20

    static var commands: [Subcommand] {
        [
            .remote(
                "devices forget", operands: ["NAME"],
                summary: "Forget a discovered device or entity, until it is announced again."),
            .remote(
                "devices", operands: ["[WORD]"],
                summary: "List the discovered devices with their entities: all, or those that have this word."),
        ]
    }

    unowned let inventory: Inventory
    let hub: Context

    /// The items, in no order.
    private var items: [Inventory.Item] { inventory.items.values.flatMap(\.self) }

    private var guards: TopicGuards { SharedParts.shared(in: hub).guards }

    func register() {
        hub.commandLine.answer(slow: "devices") { arguments, finish in
            guard let word = arguments.operands.first?.lowercased() else {
                return lookAround { list(matching: "", offering: $0, then: finish) }
            }
            list(matching: word, offering: [], then: finish)
        }
        hub.commandLine.answer("devices forget") { forget($0.operands.first ?? "") }
        hub.status.addRow(to: "discovery") {
            let all = items
            func number(_ count: Int) -> JSON { .number(Double(count)) }
            return [
                "name": "found", "devices": number(Set(all.compactMap(\.device?.id)).count),
                "entities": number(all.count { $0.wired?.entity != nil }),
                "triggers": number(all.count { $0.wired != nil && $0.givenID == nil }),
                "disabled": number(all.count(where: \.isDisabled)),
                "left_out": number(all.count { $0.whyLeftOut != nil } + inventory.refusals.count),
            ]
        }
        hub.status.addRows(to: "left_out", reasons)
    }

    private func reasons() -> [KeyValuePairs<String, JSON>] {
        let all =
            inventory.refusals.sorted(by: \.key).map { ($0.key, $0.value) }
            + items.filter { $0.whyLeftOut != nil }.sorted { ($0.topic, $0.label) < ($1.topic, $1.label) }.map {
                ($0.label, $0.whyLeftOut ?? "")
            }
        let groups = Dictionary(grouping: all, by: \.1).sorted { ($1.value.count, $0.key) < ($0.value.count, $1.key) }
        return groups.prefix(Self.mostReasons).map { reason, group in
            [
                "name": .string(group[0].0.abridged(to: 70) + (group.count > 1 ? " and others" : "")),
                "count": .number(Double(group.count)),
                "reason": .string(reason),
            ]
        }
    }

    /// Gives a note for each plugin that has found devices on the network to which the hub is not connected.
    private func lookAround(then finish: @escaping ([String]) -> Void) {
        guard let io = hub.io else { return finish([]) }
        let known = Set(inventory.links.keys.flatMap { inventory.items[$0] ?? [] }.compactMap(\.device?.id))
        io.run { [finders = hub.services.extensions(DeviceFinder.self)] in
            finders.compactMap { finder -> String? in
                let lines = finder.find().filter { !known.contains($0.id) }.map(\.line)
                guard !lines.isEmpty else { return nil }
                return "These are on the network. To connect to one, add its line to the configuration, and reload.\n\n"
                    + (["\(finder.pluginKey):"] + lines).joined(separator: "\n")
            }
        } then: {
            finish((try? $0.get()) ?? [])
        }
    }

    private func list(matching word: String, offering offers: [String], then finish: @escaping (Reply) -> Void) {
        let all = items
        var rows: [(order: (String, String), cells: KeyValuePairs<String, JSON>)] = []
        var doors: [(order: (String, String), lines: String)] = []
        hub.longWork.forEach(of: all, about: "`hubd devices`") { item in
            let entity = item.wired?.entity
            let texts = [item.label, item.device?.name, item.device?.label, item.device?.id, entity?.area]
            guard word.isEmpty || texts.contains(where: { $0?.lowercased().includes(word) == true }) else { return }
            let order = (item.device?.name ?? "", item.label)
            rows.append((order, row(device: item.device, label: item.label, entity: entity, note: note(on: item))))
            if let lines = GarageLines.text(for: item, hub: hub) { doors.append((order, lines)) }
        } then: {
            let refused = inventory.refusals.filter { $0.key.lowercased().includes(word) }.sorted(by: \.key).map {
                row(device: nil, label: $0.key, note: "left out: \($0.value)")
            }
            let further = refused + (word.isEmpty ? withdrawn(besides: all) : [])
            let notes =
                (word.isEmpty ? unmatchedOverrides(among: all) : [])
                + Self.advice(on: doors.sorted { $0.order < $1.order }.map(\.lines)) + offers
            let empty =
                word.isEmpty
                ? "No device has announced itself. Check that its gateway uses this broker, with Home Assistant discovery on."
                : "No device fits."
            hub.longWork.compute(
                { [rows = exchange(&rows, with: [])] in
                    let listing = Listing(rows.sorted { $0.order < $1.order }.map(\.cells) + further)
                    return .ok(
                        ["devices": listing.json, "notes": JSON(words: notes)],
                        display: ([listing.text(ifEmpty: empty)] + notes).joined(separator: "\n\n"))
                }, then: finish)
        }
    }

    private static func advice(on doors: [String]) -> [String] {
        guard !doors.isEmpty else { return [] }
        return [
            "To move these doors, add them to the configuration, set each one's `travel`, and reload.\nThe hub closes a door only after a warning, so give each one `warning: {light: light.NAME, buzzer: siren.NAME}`,\nwith a lamp and a siren or switch from this list. The opener's own lamp will not do.\n\ngarage:\n"
                + doors.joined(separator: "\n")
        ]
    }

    private func withdrawn(besides items: [Inventory.Item]) -> [KeyValuePairs<String, JSON>] {
        Set(guards.guardedEntities).subtracting(items.map(\.label)).sorted().map {
            row(device: nil, label: $0, note: "withdrawn, but its topics are still kept from others")
        }
    }

    private func row(device: Device?, label: String, entity: Entity? = nil, note: String?) -> KeyValuePairs<
        String, JSON
    > {
        [
            "device": JSON(device.map { ($0.label.isEmpty ? $0.id : $0.label) }), "area": JSON(entity?.area),
            "entity": .string(label),
            "state": JSON(entity.map { $0.shown($0.state).abridged(to: 25) }), "note": JSON(note),
        ]
    }

    func note(on item: Inventory.Item) -> String? {
        if item.isDisabled {
            return item.twinOf.map { "left out: it is \($0.split(separator: ".").prefix(2).joined(separator: "."))" }
                ?? "disabled"
        }
        guard let wired = item.wired else { return item.whyLeftOut.map { "left out: \($0)" } }
        if !wired.actions.isEmpty, let objection = wired.objection(wired) { return "no commands: \(objection)" }
        return wired.entity?.isHidden == true ? "hidden" : nil
    }

    private func unmatchedOverrides(among items: [Inventory.Item]) -> [String] {
        let overrides = inventory.overrides
        guard !overrides.entities.isEmpty || !overrides.devices.isEmpty else { return [] }
        let ids = Set(items.compactMap(\.givenID))
        let devices = Set(items.compactMap(\.device).flatMap { [$0.id, $0.name] })
        let names =
            overrides.entities.keys.filter { !ids.contains($0) }.map(\.description)
            + overrides.devices.keys.filter { !devices.contains($0) }
        return names.isEmpty
            ? []
            : [
                "The configuration has settings for what nothing has announced: \(names.sorted().joined(separator: ", "))."
            ]
    }

    func forget(_ name: String) -> Reply {
        let all = items
        let topics = Set(
            all.filter { [$0.label, $0.device?.name, $0.device?.id].contains(name) }.map(\.topic)
                + inventory.refusals.keys.filter { $0 == name })
        if let section = topics.first(where: { inventory.links[$0].map { $0.onForget == nil } == true }) {
            return .refused("not_allowed", "It is \(section) in the configuration. Remove it there, and reload.")
        }
        let gone = all.filter { topics.contains($0.topic) }
        // An entity that has long been withdrawn may still have a topic kept for it.
        guard !topics.isEmpty || guards.guardedEntities.contains(name) else {
            return .refused("not_found", "Nothing of that name was discovered. `hubd devices` lists what was.")
        }
        for entity in gone.map(\.label) + [name] { guards.release(entity) }
        for topic in topics.sorted() { inventory.links[topic]?.onForget?() ?? inventory.onForget(topic) }
        return .accepted(
            "Forgot \(name). If its gateway still announces it, or the broker has retained that, it comes back.")
    }
}
