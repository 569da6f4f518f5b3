import Glibc

/// The instances of the plugins, as the configuration has them. A reload replaces those that it can in place.
final class Sections {
    private struct Instance {
        let type: any Plugin.Type
        let config: Config
        /// The lifetime that a reload can end, or nil unless the plugin is replaceable.
        let lifetime: Lifetime?
        let fingerprint: String
        var plugin: (any Plugin)?

        init(type: any Plugin.Type, config: Config, lifetime: Lifetime?) {
            self.type = type
            self.config = config
            self.lifetime = lifetime
            fingerprint =
                lifetime == nil
                ? "" : "\(type.key) \(config.name) \(config.node.contentHash(ignoring: ["description"]))"
        }
    }

    private unowned let runtime: Hub
    private let types: [any Plugin.Type]
    private var instances: [Instance] = []
    /// The files that the configuration names, each with its size and time when it was read.
    private var fileStamps: [String: [Int]] = [:]
    /// Whether a reload has found out too late that it cannot do everything in place.
    private var needsFreshStart = false

    var plugins: [any Plugin] { instances.compactMap(\.plugin) }

    /// The trees that the running instances were made of.
    var nodes: [YAMLNode] { instances.map(\.config.written) }

    init(of types: [any Plugin.Type], runtime: Hub) {
        self.types = types
        self.runtime = runtime
    }

    func makeAll() {
        for type in types { instances += read(type, in: runtime.root).map(made) }
        finish(runtime.root)
    }

    /// Applies a changed configuration in place. Returns false if only a new start brings the hub to it.
    func replace(with document: Document) -> Bool {
        guard !needsFreshStart, changesOnlyReplaceable(document), fileStamps.allSatisfy({ Self.stamp(of: $0) == $1 })
        else {
            return false
        }
        let root = Config(root: document)
        root.findings.makeLive()
        root.isWhollyRead = true
        var old = Dictionary(grouping: instances.filter { $0.lifetime != nil }, by: \.fingerprint)
        var unread: Set<ObjectIdentifier> = []
        let wanted = types.filter { $0 is any ReplaceablePlugin.Type }.flatMap { read($0, in: root) }.map { new in
            guard let kept = old[new.fingerprint]?.popLast() else { return new }
            var moves: [Place: Place] = [:]
            kept.config.node.noteMoves(to: new.config.node, in: &moves)
            kept.lifetime?.moves = moves
            unread.insert(ObjectIdentifier(new.config))
            return kept
        }
        let gone = old.values.joined().compactMap(\.lifetime).sorted(by: \.position)
        let sharedParts = runtime.sharedParts.count
        runtime.turn(isOldNews: true) {
            for lifetime in gone { lifetime.end() }
            // A new instance reads from the database what the old one has stored.
            runtime.store.includeLazyChanges()
            try? runtime.store.commit()
            runtime.registry.replacing(gone.flatMap(\.entities)) {
                instances = instances.filter { $0.lifetime == nil } + wanted.map { $0.plugin == nil ? made($0) : $0 }
                finish(root, passingOver: unread)
                // A shared part that is new, such as the first automation's engine, has routes that others read at the start.
                needsFreshStart = !root.faults.isEmpty || runtime.sharedParts.count != sharedParts
                if needsFreshStart { runtime.occasion = .reload }
                runtime.runStartHooks()
                runtime.bus.drain()
            }
            for hook in runtime.hooks.reloaded { hook() }
        }
        for line in root.notes.filter({ $0.unseen == nil && !$0.isAboutLooks }).summarized { runtime.log.write(line) }
        root.forgetReading()
        root.findings.letGoOfFiles()
        return !needsFreshStart
    }

    func sources(of kinds: [Editable]) -> [Source] {
        let made = MadeFiles.folder(in: runtime.settings.dataFolder)
        let secretEntities = runtime.registry.secret.values.map(\.id.description)
        return kinds.flatMap { kind in
            let folder = "\(made)/\(kind.key)/"
            return instances.filter { $0.type.key == kind.key }.compactMap { instance -> Source? in
                guard let entity = instance.lifetime?.entities.first else { return nil }
                let written = instance.config.written
                let place = instance.lifetime?.moves[written.place] ?? written.place
                let name =
                    place.file.begins(with: folder) ? String(place.file.dropFirst(folder.count).dropLast(5)) : nil
                return Source(
                    entity: entity, kind: kind, name: name, location: place.shortText, written: written,
                    secretEntities: secretEntities)
            }
        }
    }

    private func changesOnlyReplaceable(_ document: Document) -> Bool {
        let keys = types.filter { $0 is any ReplaceablePlugin.Type }.flatMap { type in
            if case .list(let otherKey) = type.layout.kind { [type.key, otherKey] } else { [type.key] }
        }
        return document.root.contentHash(ignoring: keys) == runtime.root.node.contentHash(ignoring: keys)
    }

    private func read(_ type: any Plugin.Type, in root: Config) -> [Instance] {
        root.sections(for: type).flatMap { section in
            if section.path.isEmpty { root.lists.append(section) }
            guard let replaceable = type as? any ReplaceablePlugin.Type else {
                return [Instance(type: type, config: section, lifetime: nil)]
            }
            return replaceable.instances(in: section).map { Instance(type: type, config: $0, lifetime: Lifetime()) }
        }
    }

    private func made(_ instance: Instance) -> Instance {
        let isList = if case .list = instance.type.layout.kind { true } else { false }
        let context = Context(
            runtime: runtime, config: instance.config, owner: isList ? instance.type.key : nil,
            lifetime: instance.lifetime)
        var made = instance
        made.plugin = instance.type.init(instance.config, hub: context)
        return made
    }

    private func finish(_ root: Config, passingOver unread: Set<ObjectIdentifier> = []) {
        for (position, instance) in instances.enumerated() { instance.lifetime?.position = position }
        let configured = Set(instances.map { $0.type.key } + root.node.entries.map(\.key))
        runtime.vitals.plugins = types.map { $0.key }.filter(configured.contains)
        runtime.registry.enrolDeclared()
        for hook in exchange(&runtime.hooks.declared, with: []) { hook() }
        for list in exchange(&root.lists, with: []) { root.children += list.children }
        root.finish(registry: runtime.registry, passingOver: unread)
        for file in root.findings.namedFiles { fileStamps[file] = Self.stamp(of: file) }
    }

    private static func stamp(of file: String) -> [Int] {
        var status = stat()
        stat(file, &status)
        return [Int(status.st_size), status.st_mtim.tv_sec, status.st_mtim.tv_nsec]
    }
}
