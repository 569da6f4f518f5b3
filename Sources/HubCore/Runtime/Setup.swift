import FoundationEssentials

/// A configuration from which hubs can be made.
package struct Setup {
    let settings: HubSettings
    /// Advice that does not stop the hub.
    package private(set) var notes: [ConfigFault] = []
    /// The settings with their defaults filled in and their secrets hidden.
    package var effective: JSON { get throws { try trial().root.effective } }
    private(set) var entities: [String] = []
    private(set) var grants: Grants
    let document: Document
    /// The path of the configuration, or nil if it did not come from a file.
    private(set) var path: String?
    let plugins: [any Plugin.Type]
    /// The command that runs this hub. Its trials run under it too, since it knows the plugins.
    package var command = "run"
    /// Whether the plugins have been tried on the document. If not, it may yet have faults.
    private(set) var isTried = true
    /// Whether this is the last configuration that loaded, and the one at `path` is faulty.
    private(set) var isStandIn = false
    /// The files that the plugins read by themselves.
    private(set) var namedFiles: Set<String> = []

    /// Reads the file at `path`, or takes `text` as its content, and tries the plugins on it without starting them.
    package init(path: String, text: String? = nil, plugins: [any Plugin.Type]) throws {
        try self.init(
            text.map { try Document(path: path, text: $0) } ?? Document(configurationAt: path, plugins: plugins),
            plugins: plugins)
        self.path = text == nil ? path : nil
    }

    init(_ document: Document, plugins: [any Plugin.Type]) throws {
        let trial = try Self.trial(document, plugins: plugins)
        guard trial.root.faults.isEmpty else { throw ConfigFaults(all: trial.root.faults) }
        self.init(document, plugins: plugins, settings: trial.settings)
        grants = trial.grants
        entities = (trial.registry.all + trial.registry.expected.values).map(\.id.description)
        notes = trial.root.notes
        namedFiles = trial.root.findings.namedFiles
    }

    func standingIn(for path: String) -> Setup {
        var copy = self
        copy.path = path
        copy.isStandIn = true
        return copy
    }

    /// Reads only the hub's own settings, for a start at which the live hub itself finds any other fault. Nil if those
    /// settings are faulty, or if the file has a fault that must not be found so late.
    init?(forStartWith document: Document, at path: String, plugins: [any Plugin.Type]) {
        let root = Config(root: document)
        let settings = HubSettings(root, plugins: plugins)
        guard root.faults.isEmpty else { return nil }
        let database = try? Database(path: settings.databasePath, readOnly: true)
        // A faulty file must not leave a new data folder behind, nor a database that the last release cannot read.
        guard
            (try? database?.formatVersion()) == Database.migrations.count
                || ReloadTrial(of: path, replacing: settings).passes(document, command: "run")
        else { return nil }
        self.init(document, plugins: plugins, settings: settings)
        self.path = path
        isTried = false
    }

    private init(_ document: Document, plugins: [any Plugin.Type], settings: HubSettings) {
        self.plugins = plugins
        self.document = document
        self.settings = settings
        grants = Grants(Topics(prefix: settings.mqtt.prefix))
    }

    /// The notes, without those on entities that the hub in the data folder has seen before.
    var notesForThisHouse: [ConfigFault] {
        guard notes.contains(where: { $0.unseen != nil }),
            let database = try? Database(path: settings.databasePath, readOnly: true)
        else { return notes }
        let seen = PastEntities(Store(database)).known
        let topics = Topics(prefix: settings.mqtt.prefix)
        var hints = HintAllowance()
        return notes.filter { $0.unseen.map { !seen.contains(topics.of($0, "state")) } ?? true }.map { note in
            guard let id = note.unseen, let known = hints.take(seen.lazy.map(topics.entity(of:))) else { return note }
            var hinted = note
            hinted.fix =
                ConfigFault.advice(onUnseen: id, among: known.filter { $0.domain == id.domain }.map(\.description))
                ?? note.fix
            return hinted
        }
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
        guard isTried || hub.root.faults.isEmpty else { throw Failure("The configuration has faults.") }
        return hub
    }
}
