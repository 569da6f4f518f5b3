// Settings that stand for others, such as an automation that is made of a blueprint.
extension Config {
    /// A section with these members, to be read in place of this one.
    public func standIn(_ members: [(String, YAMLNode?)]) -> Config {
        var made = node.making(members: members)
        made.isSecret = node.isSecret
        isWhollyRead = true
        let section = Config(name: name, path: path, node: made, place: place, findings: findings, mark: mark)
        section.hasPatternFromPage = hasPatternFromPage
        section.original = original ?? YAMLNode.Entry(key: name, place: place, value: node)
        children.append(("read_as", [section], false))
        return section
    }

    /// Reads a YAML file that may hold `!input NAME`. `path` starts at the configuration's folder. If the file cannot
    /// be used, this reports why and returns nil.
    public func pattern(at path: String, key: String) -> YAMLNode? {
        do {
            let document = try findings.sideFiles.pattern(path)
            findings.patternValues += document.root.size
            guard findings.patternValues <= Limit.patternValues else { throw Self.tooManyValues }
            if let first = document.faults.first { throw Failure(String(first.description.dropLast())) }
            return document.root
        } catch {
            report(key, "cannot use \(path.abridged(to: 200)): \(error)", fix: "Put it there, beside the configuration")
            isWhollyRead = true
            return nil
        }
    }

    /// A pattern with each `!input` replaced. One that `inputs` lacks is a fault.
    public func filling(_ pattern: YAMLNode, with inputs: [String: YAMLNode], key: String) -> YAMLNode {
        hasPatternFromPage = hasPatternFromPage || pattern.isConfined
        if isFromPage, pattern.holdsSecret || node.holdsSecret {
            fault(key, "what the page has made cannot be joined with a !secret", fix: "Write both in files of your own")
        }
        return pattern.replacing { part in
            guard case .input(let name)? = part.reference else { return nil }
            findings.patternValues += inputs[name]?.size ?? 0
            if let given = inputs[name], findings.patternValues <= Limit.patternValues { return given }
            let problem =
                inputs[name] == nil ? "the input \(name.abridged(to: 60)) is missing" : "\(Self.tooManyValues)"
            fault(key, problem, fix: inputs[name] == nil ? "Add it under input" : "Use fewer")
            return YAMLNode(content: .broken, place: part.place)
        }
    }

    /// The folder of the configuration's main file.
    public var folder: String { findings.root.place.resolve(".") }

    /// A text file, whose path starts at the configuration's folder.
    public func text(ofFile path: String) throws(Failure) -> String {
        findings.namedFiles.insert(findings.root.place.resolve(path))
        return try findings.sideFiles.text(path)
    }

    /// Reports the lack of something that the rest of a configuration may supply. That is a fault, or only a note when
    /// a part is checked alone.
    public func report(_ key: String?, _ problem: String, fix: String) {
        if findings.isFragment { note(key, problem, fix: fix) } else { fault(key, problem, fix: fix) }
    }

    private static var tooManyValues: Failure {
        Failure("the blueprints in use come to over \(Limit.patternValues) values")
    }
}
