import HubCore

/// A Shelly of the second generation, with one relay and one detached input. It retains only whether it is online.
final class Shelly {
    private let prefix: String
    private let coil: Coil
    private let reed: Reed?
    private let link: Link
    /// Firmware 1.6 does, since a notification need hold only what has changed.
    private let leavesOutID: Bool

    private var switchStatus: JSON { ["id": 0, "output": .bool(coil.isOn)] }
    private var inputStatus: JSON { ["id": 0, "state": .bool(reed?.readsClosed ?? false)] }

    @discardableResult
    init(_ prefix: String, coil: Coil?, reed: Reed?, network: Network) {
        (self.prefix, self.coil, self.reed) = (prefix, coil ?? Coil(network.world), reed)
        leavesOutID = network.world.chance(0.5)
        link = Link(
            prefix, on: network, will: .init(topic: "\(prefix)/online", payload: "false"), keepAlive: minute,
            longestReconnect: minute)
        // Some are seen to send their whole status on connecting, but a hub cannot count on it.
        let greetsWithStatus = network.world.chance(0.5)
        link.onConnect = { [self] in
            link.publish("\(prefix)/online", "true", retain: true)
            if greetsWithStatus { notify("NotifyFullStatus", #""input:0":\#(inputStatus.text)"#) }
        }
        link.onPowerLoss = { self.coil.set(false) }
        link.subscribe("\(prefix)/rpc") { if let request = try? $0.json() { self.answer(request) } }
        coil?.isReachable = { self.link.isConnected }
        coil?.onChange = { self.notifyChange(of: "switch:0", "output", to: self.coil.isOn) }
        reed?.onChange = { self.notifyChange(of: "input:0", "state", to: reed?.readsClosed == true) }
    }

    private func answer(_ request: JSON) {
        guard let source = request["src"].string else { return }
        let (parameters, wasOn) = (request["params"], coil.isOn)
        let outcome: (key: String, value: JSON)
        switch (request["method"].string, parameters["id"].number, parameters["on"].bool) {
        case ("Switch.Set", 0, let on?):
            coil.set(on, for: parameters["toggle_after"].number.map { Int($0 * 1000) })
            outcome = ("result", ["was_on": .bool(wasOn)])
        case ("Switch.GetStatus", 0, _): outcome = ("result", switchStatus)
        case ("Input.GetStatus", 0, _): outcome = ("result", inputStatus)
        case ("Shelly.GetStatus", _, _): outcome = ("result", ["input:0": inputStatus, "switch:0": switchStatus])
        default: outcome = ("error", ["code": 404, "message": "No handler"])
        }
        let reply: JSON = [
            "id": request["id"], "src": .string(prefix), "dst": .string(source), outcome.key: outcome.value,
        ]
        link.publish("\(source)/rpc", reply.text)
    }

    private func notifyChange(of component: String, _ member: String, to value: Bool) {
        notify("NotifyStatus", #""\#(component)":{\#(leavesOutID ? "" : #""id":0,"#)"\#(member)":\#(value)}"#)
    }

    private func notify(_ method: String, _ status: String) {
        let parameters = #"{"ts":\#(World.stamp(link.world.now)),\#(status)}"#
        link.publish(
            "\(prefix)/events/rpc",
            #"{"src":"\#(prefix)","dst":"\#(prefix)/events","method":"\#(method)","params":\#(parameters)}"#)
    }
}
