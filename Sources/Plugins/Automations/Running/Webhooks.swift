import FoundationEssentials
import HubCore
import Services
import Templates

/// The route `/api/webhook/ID`, and the triggers that listen on it.
final class Webhooks {
    static let path = "/api/webhook/*"

    private var channels: [String: Channel<WebRequest>] = [:]

    init(hub: Context) {
        // The route answers alike whether or not an automation has the id, so that ids cannot be searched for.
        hub.services.provide(
            WebRoute(nil, Self.path, for: .anyone) { [unowned self] request in
                if let channel = channels[request.lastLevel] { hub.later(about: "webhook") { channel.tell(request) } }
                return WebResponse()
            })
    }

    func channel(for id: String) -> Channel<WebRequest> {
        let channel = channels[id] ?? Channel()
        channels[id] = channel
        return channel
    }

    static func variables(of request: WebRequest) -> Variables {
        let common: Variables = [
            "webhook_id": .string(request.lastLevel), "query": Value(.object(request.query.mapValues(JSON.string))),
        ]
        if let json = Value(json: request.body) { return common.merging(["json": json]) { $1 } }
        let body = String(decoding: request.body, as: UTF8.self).replacing("+", with: "%20")
        let form = (URLComponents(string: "?" + body)?.queryItems ?? []).map { ($0.name, JSON.string($0.value ?? "")) }
        return common.merging(["data": Value(.object(Dictionary(form) { $1 }))]) { $1 }
    }
}
