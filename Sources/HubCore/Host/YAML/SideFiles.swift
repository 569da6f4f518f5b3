/// Files beside a configuration that its plugins ask for. Each is read once, so that a hub runs on what was checked.
final class SideFiles {
    private let root: Place
    private var patterns: [String: Result<Document, Failure>] = [:]
    private var texts: [String: Result<String, Failure>] = [:]

    init(beside root: Place) { self.root = root }

    func pattern(_ path: String) throws(Failure) -> Document {
        let result =
            patterns[path]
            ?? Result { () throws(Failure) in
                let text = try text(path)
                do { return try Document(path: root.resolve(path), text: text, dialect: .pattern) } catch {
                    throw Failure("\(error)")
                }
            }
        patterns[path] = result
        return try result.get()
    }

    func text(_ path: String) throws(Failure) -> String {
        if let known = texts[path] { return try known.get() }
        guard !path.topicLevels.contains(".."), texts.count < Limit.sideFiles else {
            throw Failure("its path may not hold .., and there may be \(Limit.sideFiles) such files")
        }
        let result = Result { () throws(Failure) in String(decoding: try readFile(root.resolve(path)), as: UTF8.self) }
        texts[path] = result
        return try result.get()
    }
}
