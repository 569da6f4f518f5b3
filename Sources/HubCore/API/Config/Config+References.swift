// Checks that reach across sections.
extension Config {
    /// The name of an instance of the plugin whose key is `pluginKey`.
    public func reference(to pluginKey: String) -> Format<String> {
        let defined = findings.root[pluginKey]?.value
        let example = defined?.entries.first?.key.abridged(to: 100) ?? "a name under \(pluginKey)"
        return Format(example: example, placeholder: "") { [findings] name throws(BadValue) in
            if defined?[name] != nil || defined?.isBroken == true { return name }
            let names = findings.hints.take(defined?.entries.map(\.key) ?? []) ?? []
            let choice = name.nearest(of: names) ?? names.prefix(8).joined(separator: " or ").abridged(to: 600)
            let known = names.isEmpty ? "" : ", or write \(choice)"
            throw BadValue("is not defined under \(pluginKey)", fix: "Define it there\(known)")
        }
    }

    /// Reports the use of something that the hub does not have. Without the rest of a configuration that is no fault.
    public func reportUnknown(
        _ kind: String, _ name: String, among known: @autoclosure () -> some Sequence<String>, key: String
    ) {
        let problem = "the hub has no \(kind) \"\(name.abridged(to: 60))\""
        guard !findings.isFragment else { return note(key, problem, fix: "Define it in the configuration") }
        guard let known = findings.hints.take(known()) else { return fault(key, problem, fix: "Define it") }
        let domain = name.prefix { $0 != "." }
        let family = known.filter { $0.prefix { $0 != "." } == domain }.sorted().prefix(8).map { $0.abridged(to: 100) }
        let others = family.isEmpty ? "Define it, or remove this" : "Write one of \(family.joined(separator: ", "))"
        // A like name in another domain is another thing, as `scene.turn_on` is to `script.turn_on`.
        let isForeign = ForeignWords.isDomain(String(domain))
        let nearest = name.nearest(of: known.filter { !isForeign || $0.prefix { $0 != "." } == domain })
        fault(key, problem, fix: nearest.map { "Write \($0)" } ?? ForeignWords.advice(onUsing: name) ?? others)
    }

    /// Looks up an entity that `key` names, and reports it if the hub cannot have it. Call it once all are declared.
    public func entity(_ id: String, key: String, among entities: Entities) -> Entity? {
        entity(id, key: key, in: entities.runtime.registry)
    }

    @discardableResult
    func entity(_ id: String, key: String, in registry: EntityRegistry) -> Entity? {
        let known = registry.all.lazy.map(\.id.description)
        guard let entity = EntityID(id).flatMap(registry.expect) else {
            reportUnknown("entity", id, among: known, key: key)
            return nil
        }
        if !entity.isPresent {
            let advice = findings.hints.take(known).flatMap { ConfigFault.advice(onUnseen: entity.id, among: $0) }
            note(key, "the hub has not yet seen \(id)", fix: advice ?? "This works once it appears")
            findings.notes[findings.notes.count - 1].unseen = entity.id
        }
        return entity
    }

    /// A list of entity ids, which are checked once every plugin has declared its own.
    public func entities(_ key: String) -> [EntityID] {
        list(key, .text).compactMap { id in
            findings.entityReferences.append((id, self, key))
            return EntityID(id)
        }
    }

    /// Takes something for this section alone, or together with others that give the same `sharedAs`.
    public func claim(_ thing: String, key: String? = nil, sharedAs: String? = nil) {
        guard let earlier = findings.claims[thing] else {
            findings.claims[thing] = (path, sharedAs)
            return
        }
        guard sharedAs == nil || sharedAs != earlier.sharedAs else { return }
        fault(
            key, earlier.owner.isEmpty ? "\(thing) is there twice" : "\(thing) already belongs to \(earlier.owner)",
            fix: "Give each its own")
    }
}
