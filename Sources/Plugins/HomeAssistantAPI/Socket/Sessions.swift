import HubCore
import Services
import WebServer

/// The clients on the WebSocket. It logs them in, hands them the news, and cuts off those whose token has lapsed.
final class Sessions {
    private static let most = 32

    private let house: House
    private let hoursTimer: HubTimer
    private var all: [Session] = [] { didSet { house.states.hasListeners = !all.isEmpty } }

    private var hub: Context { house.hub }

    init(house: House) {
        self.house = house
        hoursTimer = house.hub.timer()
        house.states.onNews = { [unowned self] news in
            let event = house.events.event(for: news)
            let update = EntityUpdate(news)
            for session in all {
                session.hear(event)
                session.hear(update)
            }
        }
        house.events.onEvent = { [unowned self] event in for session in all { session.hear(event) } }
        // A client that comes back reads the house anew, and so finds what has entered or left its rooms.
        house.states.onMove = { [unowned self] in
            for session in all where !session.caller.rights.hasWholeHouse { session.socket.close() }
        }
        house.accounts.onChange { [unowned self] _ in dismissStrangers() }
    }

    func open(_ socket: WebSocket) {
        let patience = hub.timer()
        patience.start(after: .seconds(10), socket.close)
        socket.onClose = { _ in patience.cancel() }
        socket.onMessage = { [self, unowned socket] message in
            patience.cancel()
            logIn(socket, with: (try? JSON(parsing: message)) ?? .null)
        }
        greet(socket, with: "auth_required")
    }

    /// Counts the listeners for each type of event. A limited token learns only of its own, since a type that an
    /// automation or another client has made up may be a key.
    func listenerCounts(for caller: Caller) -> [String: Int] {
        let seesAll = caller.rights.isUnlimited
        var counts = seesAll ? hub.services.all(EventListeners.self).first?.counts() ?? [:] : [:]
        for session in all where seesAll || session.caller.name == caller.name {
            for type in session.eventTypes { counts[type, default: 0] += 1 }
        }
        return counts
    }

    private func greet(_ socket: WebSocket, with type: String) {
        socket.send(JSON.object(["type": .string(type), "ha_version": .string(HomeAssistantAPI.version)]).bytes)
    }

    private func logIn(_ socket: WebSocket, with message: JSON) {
        let token = message["type"] == "auth" ? message["access_token"].string ?? "" : ""
        do throws(Reply) {
            let session = Session(socket, token: token, caller: try house.caller(with: token), house: house)
            // A client gives up for good after `auth_invalid`, but tries again after a mere closing.
            guard all.count < Self.most else {
                hub.complain(
                    "\(session.caller.name) was turned away, since the Home Assistant API has \(Self.most) clients.")
                return socket.close()
            }
            if all.isEmpty { checkHoursLater() }
            all.append(session)
            socket.onMessage = session.take
            socket.onClose = { [self] reason in
                all.removeAll { $0 === session }
                session.end()
                if let reason {
                    hub.complain("\(session.caller.name) was dropped from the Home Assistant API: \(reason).")
                }
            }
            greet(socket, with: "auth_ok")
        } catch {
            if error.error != "outside_hours" {
                socket.send(JSON.object(["type": "auth_invalid", "message": JSON(error.message)]).bytes)
            }
            socket.close()
        }
    }

    private func dismissStrangers() {
        for session in all where !session.isStillValid { session.socket.drop(because: "its token works no more") }
    }

    private func checkHoursLater() {
        hoursTimer.start(after: .seconds(10)) { [self] in
            dismissStrangers()
            if !all.isEmpty { checkHoursLater() }
        }
    }
}
