import HubCore

/// Someone called `/api/webhook/ID`.
package struct Webhook: Signal {
    package static let topic = "webhook"

    package let id: String
    package let method: String
    /// It came from this machine or a private network.
    package let isLocal: Bool
    package let body: String
    package let query: JSON
    package let form: JSON

    package init(id: String, method: String, isLocal: Bool, body: String, query: JSON, form: JSON) {
        (self.id, self.method, self.isLocal) = (id, method, isLocal)
        (self.body, self.query, self.form) = (body, query, form)
    }

    /// An id is a secret and may hold any character, so it cannot be the subject itself.
    package static func subject(of id: String) -> String { "\(id.utf8.stableHash % 1024)" }
}
