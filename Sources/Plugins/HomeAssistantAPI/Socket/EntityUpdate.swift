import HubCore

/// An entity's news for `subscribe_entities`. Its text is written once, and only if a client wants it.
final class EntityUpdate {
    let news: States.News
    private(set) lazy var id = news.entity.id.description

    private(set) lazy var bytes: [UInt8] = {
        guard let new = news.new else { return JSON.object(["r": [.string(id)]]).bytes }
        guard let old = news.old else { return Array(#"{"a":{"#.utf8) + new.compressed + "}}".utf8 }
        return JSON.object(["c": .object([id: new.difference(from: old)])]).bytes
    }()

    init(_ news: States.News) { self.news = news }
}
