import HubCore

/// Home Assistant's persistent notifications. Each is noted in the journal, and stands in `hubd status` until it is dismissed.
final class Notices {
    struct Notice: Codable, Equatable {
        let title: String?
        let message: String
        let serial: Int
    }

    private static let capacity = 100

    let changes = Channel<(kind: String, id: String, notice: Notice)>()
    private let hub: Context
    private let table: StoredTable<Notice>

    init(hub: Context) {
        self.hub = hub
        table = hub.storage.table("notices")
        let id = Field.text("notification_id")
        let words = [Field.any("message", "a text").required, .any("title", "a text")]
        for name in ["persistent_notification.create", "notify.persistent_notification"] {
            hub.commands.offer(Action(name, "Leaves a notice.", fields: words + [id, .any("data")])) { [unowned self] in
                create($0)
            }
        }
        hub.commands.offer(Action("persistent_notification.dismiss", "Takes one down.", fields: [id.required])) {
            [unowned self] in dismiss([$0["notification_id"].string ?? ""])
        }
        hub.commands.offer(Action("persistent_notification.dismiss_all", "Takes all down.")) { [unowned self] _ in
            dismiss(table.rows.keys.sorted())
        }
        hub.status.addRows(to: "notices") { [table] in
            table.rows.sorted(by: \.value.serial).suffix(10).map {
                ["name": .string($0), "title": JSON($1.title), "message": .string($1.message.abridged(to: 80))]
            }
        }
    }

    private func create(_ command: Command) -> Reply {
        func text(_ key: String) -> String? {
            command[key] == .null ? nil : (command[key].string ?? command[key].text).abridged(to: 1000)
        }
        let notice = Notice(
            title: text("title"), message: text("message") ?? "",
            serial: (table.rows.values.map(\.serial).max() ?? 0) + 1)
        let id = text("notification_id") ?? "\(notice.serial)"
        let kind = table.rows[id] == nil ? "added" : "updated"
        table.setSoon(notice, as: id)
        if table.rows.count > Self.capacity, let oldest = table.rows.min(by: { $0.value.serial < $1.value.serial }) {
            table.setSoon(nil, as: oldest.key)
        }
        let sentence = ((notice.title.map { "\($0): " } ?? "") + notice.message).abridged(to: 1000)
        let actor = if case .local(let name, _, _) = command.origin { name } else { "broker" }
        if let author = EntityID(actor).flatMap({ hub.entities[$0] }) {
            author.record("note", sentence, by: actor)
        } else {
            hub.journal.record("note", sentence, by: actor)
        }
        hub.later(about: "notices") { [changes] in changes.tell((kind, id, notice)) }
        return .ok
    }

    private func dismiss(_ ids: [String]) -> Reply {
        for id in ids {
            guard let notice = table.rows[id] else { continue }
            table.setSoon(nil, as: id)
            hub.later(about: "notices") { [changes] in changes.tell(("removed", id, notice)) }
        }
        return .ok
    }
}
