import HubCore

/// Finds what each piece lacks, by checking the whole configuration until it has no fault.
struct Sifting {
    /// The keys without which a piece still does what it did.
    private static let cosmeticKeys = ["name", "floor", "labels", "first_state", "precision", "hidden"]

    private(set) var pieces: [Piece]
    /// Keys that were dropped from pieces that work without them, each with those pieces.
    private(set) var droppedKeys: [String: [String]] = [:]
    private let translation: Translation
    private let foreign: [String: String]
    /// The pieces that were left out, by the ids that they would have made.
    private var lost: [String: Obstacle] = [:]

    /// `unreadable` has the loader's faults, by where they are.
    init(_ translation: Translation, secrets: Set<String>, unreadable: [String: String], plugins: [any Plugin.Type])
        throws
    {
        self.translation = translation
        pieces = translation.pieces
        foreign = translation.storage.foreignEntities
        for (index, piece) in pieces.enumerated() {
            piece.node.visit { part in
                if part.isBroken {
                    pieces[index].obstacles.append(Obstacle(unreadable[part.location] ?? "a part of it cannot be read"))
                }
                if case .secret(let name)? = part.reference, !secrets.contains(name) {
                    pieces[index].obstacles.append(
                        Obstacle("secrets.yaml has no \(name)", change: "add \(name) to secrets.yaml"))
                }
            }
        }
        let mentions = pieces.map {
            ["areas", "labels", "homekit", "history", Piece.discoveredEntity].contains($0.key)
                ? [] : $0.mentions.sorted()
        }
        var notes: [ConfigFault] = []
        repeat {
            for piece in pieces where !piece.isRoutine {
                for id in [piece.label] + piece.furtherIDs {
                    lost[id] = piece.obstacles.first.map { .leftOut(id, because: $0) }
                }
            }
        } while try sift(mentions: mentions, plugins: plugins, notes: &notes)
        for note in notes where !note.isAboutLooks { if let mark = note.mark { heed(note, on: Int(mark)) } }
        noteCallsOfWhatIsOff(mentions)
        spreadThroughUses(mentions)
    }

    /// A check sees only a script that a step names outright, but not one in a template, nor a triggered automation.
    private mutating func noteCallsOfWhatIsOff(_ mentions: [[String]]) {
        let off = Set(pieces.filter { $0.isRoutine && $0.missing != nil }.map(\.label))
        for index in pieces.indices {
            let runsAutomations = ["trigger", "turn_on", "toggle"].contains {
                mentions[index].contains("automation.\($0)")
            }
            for id in mentions[index] where off.contains(id) && (runsAutomations || id.hasPrefix("script.")) {
                pieces[index].shortfalls.append(Obstacle("it uses \(id), which is switched off", change: "mend \(id)"))
            }
        }
    }

    /// Checks the configuration once, and mends or switches off what has a fault. Returns whether that changed anything.
    private mutating func sift(mentions: [[String]], plugins: [any Plugin.Type], notes: inout [ConfigFault]) throws
        -> Bool
    {
        let findings = try Setup.findings(
            in: Document(root: pieces.configuration(at: translation.root)), plugins: plugins)
        let faults = findings.faults.filter { !$0.problem.hasPrefix("note: ") }
        notes = findings.notes
        let wasOn = pieces.map(\.obstacles.isEmpty)
        var mended: Set<Int> = []
        var found: [(index: Int, obstacle: Obstacle)] = []
        for (fault, obstacle) in faults.map({ ($0, obstacle(for: $0)) })
            + notes.compactMap({ note in hopelessness(of: note).map { (note, $0) } })
        {
            guard let index = fault.mark.map(Int.init), wasOn[index] else { continue }
            if mend(index, fault) { mended.insert(index) } else { found.append((index, obstacle)) }
        }
        // A template may name an entity in ways that no check sees, as in a list.
        for index in pieces.indices { found += mentions[index].compactMap { absence(of: $0).map { (index, $0) } } }
        for (index, obstacle) in found
        where !mended.contains(index) && !pieces[index].obstacles.contains(where: { $0.change == obstacle.change }) {
            pieces[index].obstacles.append(obstacle)
        }
        guard mended.isEmpty, pieces.map(\.obstacles.isEmpty) == wasOn else { return true }
        if let stubborn = faults.first {
            throw Failure("This cannot be carried over, so nothing was written: \(stubborn)")
        }
        return false
    }

    private func absence(of id: String) -> Obstacle? { foreign[id].map { .foreign(id, integration: $0) } ?? lost[id] }

    /// Returns why what a note is about will never come.
    private func hopelessness(of note: ConfigFault) -> Obstacle? {
        if note.problem.contains("that the hub lacks") {
            return isSpare(note)
                ? nil
                : Obstacle(
                    String(note.problem.trimmingPrefix("note: ")),
                    change: "use the device's triggers in place of the event \(Self.event(in: note))")
        }
        guard let id = note.unseen else { return nil }
        if let known = absence(of: "\(id)") { return known }
        guard translation.storage.entries["\(id)"] == nil else { return nil }
        if !translation.storage.entities.isEmpty, let platform = translation.lostPlatforms[id.domain.word] {
            return Obstacle(
                "\(id) is of no gateway, and may be of the platform \(platform)",
                change: "replace the platforms of \(id.domain.word) that were left out")
        }
        return nil
    }

    private static func event(in note: ConfigFault) -> Substring {
        note.problem.split(separator: " ").dropFirst(3).first ?? ""
    }

    /// An event of an integration that the house does not have never came in Home Assistant either.
    private func isSpare(_ note: ConfigFault) -> Bool {
        let integration = Self.event(in: note).prefix { $0 != "_" && $0 != "." }
        let own = translation.storage.integrations
        return !own.isEmpty && !(own + translation.sections.map(\.domain)).contains { $0.hasPrefix(integration) }
    }

    private func obstacle(for fault: ConfigFault) -> Obstacle {
        let named = fault.problem.split(separator: "\"").dropFirst().first.map(String.init) ?? ""
        if fault.problem.hasPrefix("the hub has no action \"notify.") {
            return Obstacle(
                "\(named) has no destination. Give one with --notify, or under notify",
                change: "give the notifications a destination, with --notify")
        }
        if let known = absence(of: named) { return known }
        if fault.problem.hasPrefix("the hub has no "), let id = EntityID(named) {
            let isLacking = fault.fix.contains("nothing like it")
            let canBeDefined =
                !fault.problem.contains("no action")
                || ["script", "shell_command", "rest_command"].contains(id.domain.word)
            return Obstacle(
                fault.problem,
                change: isLacking ? "do without \(id.domain.word)" : "\(canBeDefined ? "define" : "do without") \(id)")
        }
        let key = fault.key.split(separator: ".").last ?? ""
        if fault.key.hasPrefix("mqtt_") || fault.key.hasPrefix("shell_command") {
            return Obstacle("\(key): \(fault.problem). \(fault.fix)")
        }
        if fault.problem.hasPrefix("script.") {
            return Obstacle(fault.problem, change: "mend \(fault.problem.prefix { $0 != " " })")
        }
        return Obstacle(
            ["the hub", "in this"].contains(where: fault.problem.hasPrefix) ? fault.problem : "\(key): \(fault.problem)"
        )
    }

    /// A piece waits only for an entity that one of the house's gateways has announced before.
    private mutating func heed(_ note: ConfigFault, on index: Int) {
        guard let id = note.unseen?.description else {
            if note.problem.contains("that the hub lacks") || note.key.hasSuffix(".id") { return }
            return pieces[index].shortfalls.append(
                Obstacle(
                    String(note.problem.trimmingPrefix("note: ")),
                    change: note.fix.prefix(1).lowercased() + note.fix.dropFirst()))
        }
        if let entry = translation.storage.entries[id], entry["disabled_by"] == .null {
            pieces[index].awaited = pieces[index].awaited ?? id
        } else if translation.storage.entities.isEmpty {
            pieces[index].shortfalls.append(
                Obstacle(
                    "nothing shows that a gateway announces \(id)",
                    change: "import with .storage/core.entity_registry, which tells whose the entities are"))
        } else {
            pieces[index].shortfalls.append(
                Obstacle("Home Assistant's list has no enabled \(id) either", change: "remove or correct \(id)"))
        }
    }

    /// Drops a key that the piece can do without, or a member of a room that is not here. Returns whether it did.
    private mutating func mend(_ index: Int, _ fault: ConfigFault) -> Bool {
        let piece = pieces[index]
        let key = String(fault.key.split(separator: ".").last ?? "")
        if ["areas", "labels"].contains(piece.key), key == "entities" {
            let gone =
                fault.unseen?.description ?? fault.problem.split(separator: "\"").dropFirst().first.map(String.init)
            let members = piece.node.value(key)?.items ?? []
            pieces[index].node = piece.node.setting([(key, piece.node.making(members.filter { $0.text != gone }))])
            return members.contains { $0.text == gone }
        }
        let isBlank = piece.node.value(key)?.text?.trimmed.isEmpty == true
        let isUnknown = fault.problem == "unknown key" && piece.key != "template" && piece.key != "rest_command"
        guard !piece.isRoutine, isUnknown || isBlank || Self.cosmeticKeys.contains(key) && piece.node[key] != nil else {
            return false
        }
        var isFound = false
        pieces[index].node = piece.node.replacing { node in
            guard node[key] != nil else { return nil }
            isFound = true
            return node.renaming([key: nil])
        }
        if !isBlank { droppedKeys[key, default: []].append(piece.label) }
        return isFound
    }

    /// Gives each piece that uses a script, a group, a template or a person what that one waits for or falls short of.
    private mutating func spreadThroughUses(_ mentions: [[String]]) {
        let makers = Dictionary(
            pieces.indices.filter { pieces[$0].key != "automations" }.flatMap { index in
                ([pieces[index].label] + pieces[index].furtherIDs).map { ($0, index) }
            }
        ) { $1 }
        var hasChanged = true
        while exchange(&hasChanged, with: false) {
            for index in pieces.indices {
                for used in mentions[index].compactMap({ makers[$0] }).map({ pieces[$0] }) {
                    let new = used.shortfalls.filter { shortfall in
                        !pieces[index].shortfalls.contains { $0.change == shortfall.change }
                    }
                    guard !new.isEmpty || pieces[index].awaited == nil && used.awaited != nil else { continue }
                    pieces[index].shortfalls += new
                    pieces[index].awaited = pieces[index].awaited ?? used.awaited
                    hasChanged = true
                }
            }
        }
    }
}
