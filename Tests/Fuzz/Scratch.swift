import FoundationEssentials

/// The folder in which a target keeps all its files. Each target has its own, since two run at a time.
enum Scratch {
    static let folder = ".build/fuzz/scratch/\(CommandLine.arguments[1])"

    /// Returns the file's path.
    @discardableResult
    static func write(_ bytes: some Sequence<UInt8>, as name: String) -> String {
        let file = URL(filePath: "\(folder)/\(name)")
        try! FileManager.default.createDirectory(
            at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try! Data(bytes).write(to: file)
        return "\(folder)/\(name)"
    }

    static func empty() { try? FileManager.default.removeItem(atPath: folder) }

    /// Lays a text out as the folder `house`: first its main file, and then a file after each line `=== NAME`. Returns
    /// the main file's path, or nil if the text could name a file outside that folder.
    static func layOut(_ text: String, main: String) -> String? {
        guard staysInside(text) else { return nil }
        empty()
        let parts = text.split(separator: "\n=== ", omittingEmptySubsequences: false)
        for part in parts.dropFirst() {
            let (name, content) = Array(part.utf8).firstLineAndRest
            if names.contains(name) { write(content, as: "house/\(name)") }
        }
        return write(parts[0].utf8, as: "house/\(main)")
    }

    private static let names =
        [
            "secrets.yaml", "a.yaml", "parts/a.yaml", "parts/b.yaml", "parts/secrets.yaml",
            "blueprints/automation/a.yaml", "custom_templates/a.jinja", "custom_templates/b.jinja",
        ]
            + """
            core.entity_registry core.device_registry core.area_registry core.config_entries core.config core.restore_state
            zone person energy input_number input_datetime input_select timer schedule
            """.split(whereSeparator: \.isWhitespace).map { ".storage/\($0)" }

    /// A path leaves its folder by `..` or by a slash at its start, and an escape in YAML or JSON could spell either.
    private static func staysInside(_ text: String) -> Bool {
        let bytes = Array(" \(text)".replacing("http://", with: "h").utf8)
        return !zip(bytes, bytes.dropFirst()).contains { before, byte in
            switch Unicode.Scalar(byte) {
            case "\\": true
            case ".": before == byte
            case "/": !(UInt8(ascii: "a")...UInt8(ascii: "z")).contains(before)
            default: false
            }
        }
    }
}

extension [UInt8] {
    var text: String { String(decoding: self, as: UTF8.self) }

    var firstLineAndRest: (line: String, rest: [UInt8]) {
        let line = Array(prefix { $0 != UInt8(ascii: "\n") })
        return (line.text, Array(dropFirst(line.count + 1)))
    }
}
