import HubCore
import Services

/// A plugin that lets a test call actions and the web routes of other plugins in virtual time. It checks no login.
final class Visitor: Plugin {
    static let key = "visitor"
    static let layout = Layout.single

    init(_ config: Config, hub: Context) {
        hub.subscribe("visitor/call") { message in
            let order = try message.json()
            let reply = try hub.commands.acting(for: JSON.decode(order["caller"].text.utf8) as Caller) {
                hub.commands.call(
                    order["action"].string ?? "", data: order["data"].object ?? [:], from: .local(by: "a login"))
            }
            hub.publish("visitor/reply", reply.json.text)
        }
        hub.subscribe("visitor/ask") { message in
            let order = try message.json()
            var request = WebRequest(
                method: order["method"].string ?? "", path: order["path"].string ?? "",
                headers: order["body"] == .null ? [:] : ["content-type": "application/json"])
            request.body = Array(order["body"].string?.utf8 ?? "".utf8)
            let route = hub.services.all(WebRoute.self).first {
                request.path.hasPrefix($0.path.replacing("*", with: ""))
            }
            try route?.start(request) { response in
                let answer: JSON = [
                    "status": .number(Double(response.status)),
                    "text": .string(String(decoding: response.body, as: UTF8.self)),
                ]
                hub.publish("visitor/reply", answer.text)
            }
        }
    }
}

extension House {
    /// Calls an action as a login of the page would.
    @discardableResult
    func call(_ action: String, _ data: JSON, as name: String, with rights: Rights) throws -> JSON {
        let caller = try JSON(parsing: Array(JSON.encode(Caller(name: name, rights: rights)).utf8))
        return ask("visitor/call", JSON.object(["caller": caller, "action": .string(action), "data": data]).text)
    }

    /// The `status` and `text` of the answer.
    @discardableResult
    func visit(_ method: String, _ url: String, body: JSON? = nil) -> JSON {
        let path = "/" + url.split(separator: "/").dropFirst(2).joined(separator: "/")
        return ask(
            "visitor/ask",
            JSON.object(["method": .string(method), "path": .string(path), "body": JSON(body?.text)]).text)
    }
}
