import Foundation

/// A folder that is removed when the test lets go of it.
final class Scratch {
    let path = NSTemporaryDirectory() + "hubd-test-\(UUID())"

    init(_ files: [String: String] = [:]) throws {
        try FileManager.default.createDirectory(atPath: path, withIntermediateDirectories: true)
        for (name, text) in files { try write(name, Data(text.utf8)) }
    }

    deinit { try? FileManager.default.removeItem(atPath: path) }

    subscript(name: String) -> String { "\(path)/\(name)" }

    func write(_ name: String, _ data: Data) throws {
        let file = URL(filePath: self[name])
        try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try data.write(to: file)
    }
}

let exampleFolder = URL(filePath: #filePath).appending(path: "../../../config").standardized.path
