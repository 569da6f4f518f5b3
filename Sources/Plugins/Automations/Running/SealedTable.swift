import FoundationEssentials
import HubCore
import Services

/// Stored rows that may hold a code or a place, and so lie on disk under the hub's key.
final class SealedTable<Row: Codable & Equatable> {
    private enum Entry: Codable, Equatable {
        case sealed(Data)
        /// The first release stored its rows in the clear.
        case plain(Row)

        init(from decoder: any Decoder) throws {
            self =
                try (try? decoder.singleValueContainer().decode(Data.self)).map(Entry.sealed)
                ?? .plain(Row(from: decoder))
        }

        func encode(to encoder: any Encoder) throws {
            var container = encoder.singleValueContainer()
            switch self {
            case .sealed(let bytes): try container.encode(bytes)
            case .plain(let row): try container.encode(row)
            }
        }
    }

    /// All the rows, by name. There are none before ``open()``.
    private(set) var rows: [String: Row] = [:]
    /// The names of the rows on disk, which can be known without the key.
    var names: some Collection<String> { entries.rows.keys }

    private let entries: StoredTable<Entry>
    private let subject: String
    private let hub: Context

    /// `subject` names one row in the log, as "A waiting run" does.
    init(_ name: String, subject: String, hub: Context) {
        entries = hub.storage.table(name)
        self.subject = subject
        self.hub = hub
    }

    /// Reads the rows. Call it once the hub has started, when the vault knows what else depends on its key.
    func open() {
        for (name, entry) in entries.rows where rows[name] == nil {
            switch entry {
            case .plain(let row): force(row, as: name)
            case .sealed(let bytes):
                rows[name] = Vault.shared(in: hub).open(bytes).flatMap { try? JSON.decode($0) }
                guard rows[name] == nil else { continue }
                hub.journal.record("automation", "\(subject) was dropped, as its key file is missing.", by: nil)
                entries.force(nil, as: name)
            }
        }
    }

    /// Changes or removes a row with the event's commit, and in memory even if the disk refuses.
    func force(_ row: Row?, as name: String) {
        guard exchange(&rows[name], with: row) != row else { return }
        do {
            entries.force(try row.map { .sealed(try Vault.shared(in: hub).seal(JSON.encode($0).utf8)) }, as: name)
        } catch {
            entries.force(nil, as: name)
            hub.complain("\(subject) will not outlast a restart: \(error)")
        }
    }
}
