import FoundationEssentials
import HubCore

/// Saves edits, tells the journal of them, and keeps the last ones so that they can be undone.
final class EditLog {
    private struct Entry: Codable, Equatable {
        let time: Date
        let by: String
        let summary: String
        /// The edits that put the files back as they were.
        let undoing: [Edit]
    }

    private static let kept = 30

    private let hub: Context
    /// The entries by their numbers. They hold whole files, so they are read only once someone edits.
    private lazy var table: StoredTable<Entry> = hub.storage.table("edits")

    init(hub: Context) { self.hub = hub }

    private var numbers: [Int] { table.rows.keys.compactMap { Int($0) }.sorted() }

    var list: Reply {
        let rows = numbers.reversed().compactMap { number in
            table.rows["\(number)"].map { entry -> JSON in
                let isCurrent = entry.undoing.allSatisfy {
                    hub.edits.text(of: $0.name, under: $0.key).map(Edit.revision) == $0.replaces
                }
                return [
                    "id": JSON(number), "time": .string(entry.time.rfc3339), "by": .string(entry.by),
                    "summary": .string(entry.summary), "can_undo": .bool(isCurrent),
                    "added": .array(entry.undoing.filter { $0.text == nil }.map { "\($0.key)/\($0.name)" }),
                ]
            }
        }
        return .ok(["edits": .array(rows)])
    }

    func save(_ edits: [Edit], by user: String, then finish: @escaping (Reply) -> Void) {
        let before = edits.map { hub.edits.text(of: $0.name, under: $0.key) }
        let summary = zip(edits, before).map(describe).joined(separator: ", and ")
        hub.edits.save(edits) { [self] outcome in
            guard outcome.error == nil else { return finish(outcome) }
            let undoing = zip(edits, before).reversed().map { edit, old in
                Edit(key: edit.key, name: edit.name, text: old, replaces: edit.text.map(Edit.revision))
            }
            let number = (numbers.last ?? 0) + 1
            for old in numbers.dropLast(Self.kept - 1) { table.force(nil, as: "\(old)") }
            table.force(Entry(time: hub.now.date, by: user, summary: summary, undoing: undoing), as: "\(number)")
            hub.journal.record("setting", "\(user) \(summary).", by: user, details: ["via": "web"])
            var reply = outcome
            reply.details["id"] = JSON(number)
            reply.details["revisions"] = .array(edits.map { JSON($0.text.map(Edit.revision)) })
            reply.details["entities"] = .array(entities(of: edits))
            finish(reply)
        }
    }

    /// An undoing is an edit like any other, so it can be undone too, and it overwrites nobody's later work.
    func undo(_ id: String, by user: String, then finish: @escaping (Reply) -> Void) throws(Reply) {
        guard let entry = table.rows[id] else {
            throw .refused("not_found", "The hub keeps only the last \(Self.kept) edits.")
        }
        save(entry.undoing, by: user, then: finish)
    }

    private func entities(of edits: [Edit]) -> [JSON] {
        let sources = hub.edits.sources
        return edits.map { edit in
            JSON(sources.first { $0.kind.key == edit.key && $0.name == edit.name }?.entity.id.description)
        }
    }

    private func describe(_ edit: Edit, old: String?) -> String {
        let node = (edit.text ?? old).flatMap { try? YAMLNode(edited: $0, leniently: true) }
        let head = node?["blueprint"]?.value ?? node
        let title = ["alias", "name"].lazy.compactMap { head?[$0]?.value.text }.first ?? edit.name
        let noun = hub.edits.kinds.first { $0.key == edit.key }?.noun ?? edit.key
        return
            "\(edit.text == nil ? "removed" : old == nil ? "added" : "changed") the \(noun) \(title.abridged(to: 100).printable)"
    }
}
