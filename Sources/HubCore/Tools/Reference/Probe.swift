/// Finds a plugin's keys by giving it made-up settings and noting what it asks for, so that no list can go stale.
///
/// Each key that it asks for is tried in turn, as a value and as a section, since its presence may lead to others.
struct Probe {
    let plugins: [any Plugin.Type]
    let help: Help

    func settings(below path: [String]) throws -> [Setting] { try settings(below: path, beside: [:]) }

    /// `outer` holds the keys, by their paths, that must be there for the plugin to get this far.
    private func settings(below path: [String], beside outer: [[String]: JSON]) throws -> [Setting] {
        var found: [String: (setting: Setting, given: [[String]: JSON])] = [:]
        var trials = [outer]
        var optional: Set<String> = []
        var seen: [[String: Setting]] = []
        while !trials.isEmpty {
            let given = trials.removeFirst()
            let asked = try ask(given.merging([path: [:]]) { own, _ in own }, below: path)
            seen.append(asked.filter { given[path + [$0.key]] == nil })
            for (name, setting) in asked.sorted(by: \.value.order) {
                guard found[name] == nil else {
                    found[name]?.setting.merge(setting)
                    continue
                }
                var new = setting
                new.order = found.count
                found[name] = (new, given)
                // Each of a key's words may lead to other keys.
                let words = help.others == nil ? [] : setting.words.map(JSON.string)
                trials += (["x", [:]] + words).map { given.merging([path + [name]: $0]) { $1 } }
            }
            for name in found.keys where given[path + [name]] == nil && asked[name]?.isRequired != true {
                optional.insert(name)
            }
        }
        return try found.values.sorted(by: \.setting.order).map { setting, given in
            var setting = setting
            let place = path + [setting.name]
            setting.isRequired = seen[0][setting.name]?.isRequired == true && !optional.contains(setting.name)
            setting.help =
                place.indices.lazy.compactMap { help.keys[place[$0...].joined(separator: ".")] }.first ?? help.others
                ?? ""
            if setting.isSection { setting.children = try settings(below: place, beside: given) }
            return setting
        }
    }

    private func ask(_ given: [[String]: JSON], below path: [String]) throws -> [String: Setting] {
        func tree(at place: [String]) -> JSON {
            let names = Set(
                given.keys.filter { $0.count > place.count && $0.starts(with: place) }.map { $0[place.count] })
            return names.isEmpty
                ? given[place] ?? [:] : .object(Dictionary(names.map { ($0, tree(at: place + [$0])) }) { $1 })
        }
        var document = try Document(path: "hubd.yaml", text: tree(at: []).text)
        document.isProbe = true
        let all = try Setup.trial(document, plugins: plugins).root.findings.settings ?? [:]
        let own = all.filter { $0.key == (path + [$0.value.name]).joined(separator: ".") }
        return Dictionary(own.values.map { ($0.name, $0) }) { $1 }
    }
}
