import FoundationEssentials
import HubCore

/// The last good answer of a server, on the disk. It spares the server, and bridges a time without it.
public struct KeptCopy: Sendable {
    private struct Facts: Codable {
        let address: UInt64
        var confirmed: Date
        var expires: Date?
        let lastModified, tag: String?
    }

    private let path: String?
    private let lifetime: TimeInterval

    /// A copy that the server has not confirmed for `lifetime` is stale, and is not used.
    public init(for config: Config, hub: Context, lifetime: Duration) {
        path = hub.storage.path(ofFolder: "fetched").map { "\($0)/\(config.path)" }
        self.lifetime = lifetime.seconds
    }

    /// Asks the server only once the copy has expired, and then only for what is newer. This blocks.
    public func fetch<Value>(_ request: HTTPRequest, at now: Date, reading read: ([UInt8]) throws(Failure) -> Value)
        throws(Failure) -> Fetched<Value>
    {
        guard let path else { throw Failure("only a live hub fetches it") }
        let address = request.url.utf8.stableHash
        let stored = (try? Data(contentsOf: URL(filePath: "\(path).json"))).flatMap {
            try? JSONDecoder().decode(Facts.self, from: $0)
        }
        let content = stored?.address == address ? try? Data(contentsOf: URL(filePath: path)) : nil
        let value = content.flatMap { try? read(Array($0)) }
        let facts = value == nil ? nil : stored
        let isFresh = facts.map { abs(now.timeIntervalSince($0.confirmed)) < lifetime } == true
        if let value, let facts, isFresh, now >= facts.confirmed, now < facts.expires ?? now { return Fetched(value) }
        var request = request
        request.headers += [("If-Modified-Since", facts?.lastModified), ("If-None-Match", facts?.tag)].compactMap {
            name, text in
            text.map { (name, $0) }
        }
        do throws(Failure) {
            let response = try request.sendForContent()
            // No server may keep the hub from asking for over two hours.
            let expires = response.expires.map { min($0, now + 7200) }
            if response.status == 304, let value, var facts {
                (facts.confirmed, facts.expires) = (now, expires)
                keep(facts, content: nil, at: path)
                return Fetched(value)
            }
            let new = try read(response.body)
            keep(
                Facts(
                    address: address, confirmed: now, expires: expires, lastModified: response.lastModified,
                    tag: response.tag),
                content: content?.elementsEqual(response.body) == true ? nil : response.body, at: path)
            return Fetched(
                new, problem: response.status == 203 ? "the server says that this service is about to end" : nil)
        } catch {
            guard let value, let facts, isFresh else { throw error }
            return Fetched(
                value, problem: "\(error), so it uses the copy of \(LocalTime.text(facts.confirmed, format: "%a %R"))")
        }
    }

    /// A copy that cannot be written only costs a whole answer the next time.
    private func keep(_ facts: Facts, content: [UInt8]?, at path: String) {
        let file = URL(filePath: path)
        try? FileManager.default.createDirectory(
            at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        if let content, (try? Data(content).write(to: file, options: .atomic)) == nil { return }
        try? JSONEncoder().encode(facts).write(to: URL(filePath: "\(path).json"), options: .atomic)
    }
}
