import HubCore
import Services
import Templates
import WebServer

/// Serves Home Assistant's REST and WebSocket API, for the tools that speak it.
public final class HomeAssistantAPI: Plugin {
    public static let key = "home_assistant_api"
    public static let layout = Layout.single
    public static let help = Help(
        "Home Assistant's REST and WebSocket API, for Node-RED, AppDaemon and the like.",
        keys: Listener.help.merging(["listen": "`0.0.0.0:8123` lets the network in."]) { $1 })

    /// The release of Home Assistant whose answers these are compared with. Clients choose their commands by it.
    static let version = "2026.12.2"

    public init(_ config: Config, hub: Context) {
        let listener = Listener(config, port: 8123)
        guard let engine = hub.services.extensions(AutomationEngineSource.self).first?.make(hub) else {
            config.fault(nil, "this program has no automations, which the API needs", fix: "Add that plugin to it")
            return
        }
        hub.onceAllDeclared(engine.showSun)
        let house = House(engine: engine, hub: hub)
        let sessions = Sessions(house: house)
        let routes = Routes(house: house, sessions: sessions)
        listener.serve("the Home Assistant API", hub: hub) { exchange in
            let request = exchange.request
            let respond = { (response: WebResponse) in hub.afterCommit { exchange.respond(response) } }
            do {
                if request.path == "/api/websocket" { return try exchange.becomeWebSocket(sessions.open) }
                try routes.answer(request, then: respond)
            } catch {
                respond(Routes.response(for: Reply(catching: { throw error })))
            }
        }
    }
}
