// Where Home Assistant forgives a call that the hub would refuse. Its automations and its clients rely on that.

extension ActionCall {
    /// Returns a call's data without the targets that are missing, offline or of another kind, since one dead lamp must
    /// not fail "all off". Returns nil if no target is left. Doors and locks stay, so that their refusals are heard.
    fileprivate static func forgiven(
        _ given: [String: JSON], of name: String, runtime: Hub, onPassingOver: ([String]) -> Void
    ) -> [String: JSON]? {
        guard let action = EntityID(name), runtime.offeredAction(named: name) == nil else { return given }
        var data = given
        data.cutBrightness(for: action.domain)
        let targets = Targets(of: name, in: data, among: Entities(runtime: runtime))
        guard let (kept, passed) = targets.sifted(for: action, rights: runtime.caller?.rights) else { return data }
        if !passed.isEmpty { onPassingOver(passed) }
        guard !kept.isEmpty else { return nil }
        // The call gets plain ids, so that no room or group is searched again.
        data = data.filter { !Targets.keys.contains($0.key) }
        data["entity_id"] = .array(kept.map { "\($0.id)" })
        return data
    }
}

extension Targets {
    /// Returns nil if nothing is forgiven, and the call is to be refused as it stands.
    fileprivate func sifted(for action: EntityID, rights: Rights?) -> (kept: [Entity], passed: [String])? {
        // A caller with limits must not learn from the outcome which entities there are.
        if let rights {
            guard entities.allSatisfy(rights.mayCommand), rights.isUnlimited || unknown.isEmpty && empty.isEmpty
            else { return nil }
        }
        guard entities.contains(where: { $0.isOfKind(for: action) }) else { return nil }
        func stays(_ entity: Entity) -> Bool {
            entity.isOfKind(for: action) && (entity.state != "unavailable" || entity.canLetIn || entity.reachesDoor())
        }
        return (entities.filter(stays), unknown + empty + entities.filter { !stays($0) }.map(\.id.description))
    }
}

extension Commands {
    /// Like ``call(_:data:from:finish:)``, but cuts a brightness to its range, and passes over the targets that are
    /// missing, offline or of another kind. `onPassingOver` gets their names.
    public func call(
        forgiving action: String, data: [String: JSON], from origin: Origin, onPassingOver: ([String]) -> Void,
        finish: @escaping (Reply) -> Void
    ) {
        guard let data = ActionCall.forgiven(data, of: action, runtime: runtime, onPassingOver: onPassingOver) else {
            return finish(.ok)
        }
        call(action, data: data, from: origin, finish: finish)
    }
}

extension Entity {
    /// Whether an action, such as `light.turn_on` or `homeassistant.toggle`, is meant for entities of this one's domain.
    public func isOfKind(for action: EntityID) -> Bool {
        (id.domain == action.domain || action.domain.word == "homeassistant") && domain[action.name] != nil
    }
}

extension [String: JSON] {
    /// Cuts the `brightness` in the data for a light to its range, which people's templates often overshoot.
    public mutating func cutBrightness(for domain: EntityID.Domain) {
        guard domain == .light, let level = self["brightness"]?.number else { return }
        self["brightness"] = .number(Swift.min(Swift.max(level, 0), 255))
    }
}
