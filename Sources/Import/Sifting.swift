import HubCore

/// Finds what each piece lacks, by checking the whole configuration until it has no fault.
struct Sifting {
    private(set) var pieces: [Piece]
    /// Keys that were dropped from pieces that work without them, each with those pieces.
    private(set) var droppedKeys: [String: [String]] = [:]
    private let root: YAMLNode
    private var hasChanged = false

    /// `unreadable` has the loader's faults, by where they are.
    init(_ translation: Translation, secrets: Set<String>, unreadable: [String: String], plugins: [any Plugin.Type])
        throws
    {
        (pieces, root) = (translation.pieces, translation.root)
        let foreign = translation.storage.foreignEntities
        for (index, piece) in pieces.enumerated() where piece.missing == nil {
            piece.node.visit { part in
                if part.isBroken { pieces[index].missing = unreadable[part.location] ?? "a part of it cannot be read" }
                if case .secret(let name)? = part.reference, !secrets.contains(name) {
                    pieces[index].missing = "secrets.yaml has no \(name)"
                }
            }
        }
        var notes: [ConfigFault] = []
        while true {
            let findings = try Setup.findings(in: Document(root: pieces.configuration(at: root)), plugins: plugins)
            notes = findings.notes
            // An entity that has not been seen will never come, if it is another integration's or was left out.
            let lost = Dictionary(
                pieces.compactMap { piece in
                    piece.isRoutine
                        ? nil
                        : piece.missing.map { (piece.label, "\(piece.label) was left out: \($0.abridged(to: 150))") }
                }
            ) { $1 }
            let hopeless = notes.compactMap { note in
                if note.problem.contains("that the hub lacks") {
                    return (note, String(note.problem.trimmingPrefix("note: ")))
                }
                return note.unseen.flatMap { id in
                    (foreign["\(id)"].map { "\(id) comes from the integration \($0)" } ?? lost["\(id)"]).map {
                        (note, $0)
                    }
                }
            }
            var mended: Set<Int> = []
            let problems =
                findings.faults.filter { !$0.problem.hasPrefix("note: ") }.map {
                    ($0, Self.reason(for: $0, foreign: foreign, lost: lost))
                } + hopeless
            for (fault, reason) in problems {
                guard let index = fault.mark.map(Int.init), pieces[index].missing == nil else { continue }
                if mend(index, fault) {
                    mended.insert(index)
                } else if !mended.contains(index) {
                    pieces[index].missing = reason
                }
                hasChanged = true
            }
            if exchange(&hasChanged, with: false) { continue }
            guard let (stubborn, _) = problems.first(where: { !$0.0.problem.hasPrefix("note: ") }) else { break }
            throw Failure("This cannot be carried over, so nothing was written: \(stubborn)")
        }
        for note in notes {
            if let index = note.mark.map(Int.init) {
                pieces[index].awaited = pieces[index].awaited ?? Self.awaited(by: note)
            }
        }
        spreadWaiting()
    }

    private static func reason(for fault: ConfigFault, foreign: [String: String], lost: [String: String]) -> String {
        let named = fault.problem.split(separator: "\"").dropFirst().first.map(String.init) ?? ""
        if fault.problem.hasPrefix("the hub has no action \"notify.") {
            return "\(named) has no destination. Give one with --notify, or under notify"
        }
        if let known = foreign[named].map({ "\(named) comes from the integration \($0)" }) ?? lost[named] {
            return known
        }
        let key = fault.key.split(separator: ".").last ?? ""
        if fault.key.hasPrefix("mqtt_") || fault.key.hasPrefix("shell_command") {
            return "\(key): \(fault.problem). \(fault.fix)"
        }
        return ["the hub", "in this", "script."].contains(where: fault.problem.hasPrefix)
            ? fault.problem : "\(key): \(fault.problem)"
    }

    private static func awaited(by note: ConfigFault) -> String? {
        note.unseen?.description
            ?? (note.problem.contains("only Home Assistant knows")
                ? "a device that only Home Assistant's id names" : nil)
    }

    /// Drops a key that only Home Assistant's interface uses, or a member of a room that is not here. Returns whether it did.
    private mutating func mend(_ index: Int, _ fault: ConfigFault) -> Bool {
        let piece = pieces[index]
        let key = String(fault.key.split(separator: ".").last ?? "")
        if ["areas", "labels"].contains(piece.key), key == "entities" {
            let gone =
                fault.unseen?.description ?? fault.problem.split(separator: "\"").dropFirst().first.map(String.init)
            let members = piece.node.value(key)?.items ?? []
            pieces[index].node = piece.node.renaming(
                [key: nil], adding: [(key, root.making(members.filter { $0.text != gone }))])
            return members.contains { $0.text == gone }
        }
        guard !piece.isRoutine, fault.problem == "unknown key", piece.key != "template", piece.key != "rest_command"
        else { return false }
        var isFound = false
        pieces[index].node = piece.node.replacing { node in
            guard node[key] != nil else { return nil }
            isFound = true
            return node.renaming([key: nil])
        }
        droppedKeys[key, default: []].append(piece.label)
        return isFound
    }

    /// Makes each piece that uses a script, a group or a template wait for whatever that one waits for.
    private mutating func spreadWaiting() {
        let mentions = pieces.map(\.mentions)
        repeat {
            let waiting = Dictionary(
                pieces.compactMap { piece in piece.key == "automations" ? nil : piece.awaited.map { (piece.label, $0) }
                }
            ) { $1 }
            for index in pieces.indices where pieces[index].awaited == nil {
                pieces[index].awaited = mentions[index].compactMap { waiting[$0] }.min()
                hasChanged = hasChanged || pieces[index].awaited != nil
            }
        } while exchange(&hasChanged, with: false)
    }
}
