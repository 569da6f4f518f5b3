import HubCore
import Templates

/// A parsed template. Hundreds of entities have the same one.
final class CachedTemplate {
    let template: Template
    let mentionsEntity: Bool

    var member: PayloadMember? { template.payloadMember }

    fileprivate init(_ template: Template) {
        self.template = template
        mentionsEntity = ["this", "entity_id", "name"].contains(where: template.source.includes)
    }
}

/// Parses each template once, and forgets those that no entity has any more.
final class TemplateCache {
    /// What a template counts as beyond its text, since even the shortest takes memory.
    private static let overhead = 100

    private(set) lazy var written = format(isLimited: false)
    private(set) lazy var announced = format(isLimited: true)

    private var bySource: [String: CachedTemplate] = [:]
    private var bytes = 0
    private var bytesAtNextSweep = 0

    private func format(isLimited: Bool) -> Format<CachedTemplate?> {
        Format(example: "\"{{ value_json.state }}\"", placeholder: nil) { [unowned self] text throws(BadValue) in
            if let known = bySource[text] { return known }
            guard !text.isEmpty else { return nil }
            let size = text.utf8.count + Self.overhead
            if bytes + size > bytesAtNextSweep { sweep() }
            guard !isLimited || bytes + size <= DiscoveryLimit.templateBytes else {
                throw BadValue(
                    "is past the \(DiscoveryLimit.templateBytes >> 20) MiB of different templates that the hub takes",
                    fix: "")
            }
            bySource[text] = try Format.template.parse(text).map(CachedTemplate.init)
            bytes += size
            return bySource[text]
        }.shown { JSON($0?.template.source) }
    }

    private func sweep() {
        var index = bySource.startIndex
        var unused: [String] = []
        while index != bySource.endIndex {
            if isKnownUniquelyReferenced(&bySource.values[index]) { unused.append(bySource.keys[index]) }
            index = bySource.index(after: index)
        }
        for source in unused {
            bySource[source] = nil
            bytes -= source.utf8.count + Self.overhead
        }
        bytesAtNextSweep = min(2 * bytes + 100_000, max(bytes + 10_000, DiscoveryLimit.templateBytes))
    }
}
