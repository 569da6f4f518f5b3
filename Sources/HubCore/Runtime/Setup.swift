import FoundationEssentials

/// A configuration without faults, from which hubs can be made.
package struct Setup {
    let settings: HubSettings
    /// Advice that does not stop the hub.
    package let notes: [ConfigFault]
    /// The settings with their defaults filled in and their secrets hidden.
    package var effective: JSON { get throws { try trial().root.effective } }
    let entities: [String]
    let grants: Grants
    let document: Document
    /// The path of the configuration, or nil if it did not come from a file.
    private(set) var path: String?
    let plugins: [any Plugin.Type]

    /// Reads the file at `path`, or takes `text` as its content, and tries the plugins on it without starting them.
    package init(path: String, text: String? = nil, plugins: [any Plugin.Type]) throws {
        try self.init(Document(path: path, text: text), plugins: plugins)
        self.path = text == nil ? path : nil
    }

    init(_ document: Document, plugins: [any Plugin.Type]) throws {
        self.plugins = plugins
        self.document = document
        let trial = try Self.trial(document, plugins: plugins)
        guard trial.root.faults.isEmpty else { throw ConfigFaults(all: trial.root.faults) }
        settings = trial.settings
        grants = trial.grants
        entities = (trial.registry.all + trial.registry.expected.values).map(\.id.description)
        notes = trial.root.notes
    }

    /// The notes, without those on entities that the hub in the data folder has seen before.
    var notesForThisHouse: [ConfigFault] {
        guard notes.contains(where: { $0.unseen != nil }),
            let database = try? Database(path: "\(settings.dataFolder)/\(DataFolder.databaseName)", readOnly: true)
        else { return notes }
        let seen = PastEntities(Store(database)).known
        let topics = Topics(prefix: settings.mqtt.prefix)
        return notes.filter { $0.unseen.map { !seen.contains(topics.of($0, "")) } ?? true }
    }

    /// Returns all the faults and notes that `hubd check` would report.
    package static func findings(in document: Document, plugins: [any Plugin.Type]) throws -> (
        faults: [ConfigFault], notes: [ConfigFault]
    ) {
        let hub = try trial(document, plugins: plugins)
        return (hub.root.faults, hub.root.notes)
    }

    /// Returns a hub that can touch no device, broker or disk.
    func trial() throws -> Hub { try Self.trial(document, plugins: plugins) }

    static func trial(_ document: Document, plugins: [any Plugin.Type]) throws -> Hub {
        Hub(document, plugins: plugins, store: Store(try .inMemory()), surroundings: .nowhere)
    }

    func makeHub(database: Database, surroundings: Surroundings) throws(Failure) -> Hub {
        let hub = Hub(document, plugins: plugins, store: Store(database), surroundings: surroundings)
        // Starting on defaults would overwrite what could not be read.
        if let failure = hub.store.readFailure { throw failure }
        return hub
    }
}

extension Surroundings {
    static var nowhere: Surroundings {
        let clock = VirtualClock(start: Date())
        return Surroundings(
            clock: clock, log: Log(clock: clock) { _, _ in }, randomBytes: { Array(repeating: 0, count: $0) })
    }
}
