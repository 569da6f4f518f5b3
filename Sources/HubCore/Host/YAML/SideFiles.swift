/// Files beside a configuration that its plugins ask for. Each is read once, so that a hub runs on what was checked.
final class SideFiles {
    let files: ConfigFiles
    private let root: Place
    private var patterns: [String: Result<Document, Failure>] = [:]
    private var texts: [String: Result<String, Failure>] = [:]
    /// Where each file really lies that the hub owns.
    private var madePaths: [String: String] = [:]

    init(beside root: Place, files: ConfigFiles = ConfigFiles()) {
        self.root = root
        self.files = files
    }

    /// Adds a file that the hub owns, as if it lay at `path`.
    func add(_ content: [UInt8], as path: String, from madePath: String) {
        texts[path] = .success(String(decoding: content, as: UTF8.self))
        madePaths[path] = madePath
    }

    func pattern(_ path: String) throws(Failure) -> Document {
        let result =
            patterns[path]
            ?? Result { () throws(Failure) in
                let text = try text(path)
                let made = madePaths[path]
                do {
                    return try Document(
                        path: made ?? root.resolve(path), text: text, dialect: .pattern, isConfined: made != nil,
                        files: files)
                } catch {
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
        let result = Result { () throws(Failure) in String(decoding: try files.read(root.resolve(path)), as: UTF8.self)
        }
        texts[path] = result
        return try result.get()
    }
}
