import HubCore

extension Config {
    /// Returns this automation or script with its blueprint filled in. Its own keys override the blueprint's.
    func expandingBlueprint(of domain: EntityID.Domain) -> Config {
        let key = "use_blueprint"
        guard let use = raw(key), !has("disabled") else { return self }
        guard let path = use["path"]?.value.text, use.entries.allSatisfy({ ["path", "input"].contains($0.key) }) else {
            reject(
                key, "it takes path and input",
                fix: "Write it like use_blueprint: {path: motion_light.yaml, input: {…}}")
            return self
        }
        guard let pattern = pattern(at: "blueprints/\(domain.word)/\(path)", key: key) else { return self }
        guard let head = pattern["blueprint"]?.value, head["domain"]?.value.text == domain.word else {
            reject(
                key, "\(path.abridged(to: 100)) is no blueprint for the domain \(domain.word)",
                fix: "Check its first lines")
            return self
        }
        // An input may be a section that holds further inputs.
        let declared = (head["input"]?.value.entries ?? []).flatMap { $0.value["input"]?.value.entries ?? [$0] }
        var inputs = Dictionary(declared.compactMap { entry in entry.value["default"].map { (entry.key, $0.value) } }) {
            $1
        }
        let names = Set(declared.map(\.key))
        for given in use["input"]?.value.entries ?? [] {
            inputs[given.key] = given.value
            if !names.contains(given.key) {
                note(
                    key, "the blueprint has no input \(given.key.abridged(to: 60))",
                    fix: "Remove it, or check its spelling")
            }
        }
        let body = filling(pattern, with: inputs, key: key).entries.filter { $0.key != "blueprint" }
        return standIn((body + node.entries.filter { $0.key != key }).map { ($0.key, $0.value) })
    }
}
