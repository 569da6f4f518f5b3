import ESPHomeAPI
import HubCore
import StandIns

/// A device that runs ESPHome, on the house's Wi-Fi. The hub speaks to it directly, so it needs no broker.
final class ESPHomeNode {
    let api: NodeStandIn
    let link: Link
    /// The device has lost whatever it held in memory, and `onBoot` follows once it has power again.
    var onPowerLoss: () -> Void = {}
    var onBoot: () -> Void = {}
    private var lastArrival: Time = 0

    var world: World { link.world }

    init(_ name: String, project: String = "", network: Network) {
        api = NodeStandIn(name, project: project)
        link = Link(name, on: network, will: nil, keepAlive: minute, longestReconnect: 5 * second, usesBroker: false)
        api.isReachable = false
        api.travel = { [self] action in
            lastArrival = max(lastArrival, world.now + world.between(2, 20))
            // Nearly all of this is the hub's pings and their answers.
            world.after(lastArrival - world.now, isRoutine: true, action)
        }
        link.onInterruption = { self.api.isReachable = false }
        link.onConnect = { [self] in
            // The firmware drops its clients once it has noticed that the Wi-Fi is gone.
            if link.hasNoticedInterruption { api.forgetConnection() }
            api.isReachable = true
        }
        link.onPowerLoss = { [self] in
            api.forgetConnection()
            onPowerLoss()
        }
        link.onPower = { self.onBoot() }
    }

    /// A plain switch. With `selfOff` its owner has given it an `on_turn_on` that switches it off again.
    func addSwitch(_ coil: Coil, selfOff: Time? = nil) {
        let part = api.add(.switch, "Output")
        part.onOrder = { coil.set($0.flag("state"), for: $0.flag("state") ? selfOff : nil) }
        coil.onChange = { part.state = ["state": .bool(coil.isOn)] }
        coil.isReachable = { self.api.isConnected }
        onPowerLoss = { coil.set(false) }
    }

    /// A binary sensor with the filter `delayed_on_off`. Returns what reads the pin anew, as a start does.
    @discardableResult
    func addContact(
        _ name: String, _ reed: Reed, isOnWhenClosed: Bool, filter: Time,
        then changed: @escaping (_ isClosed: Bool) -> Void = { _ in }
    ) -> () -> Void {
        let part = api.add(.binarySensor, name, state: ["is_missing": true])
        var changes = 0
        func read() {
            changes += 1
            world.after(filter) { [self, mine = changes] in
                let state: [String: JSON] = ["state": .bool(reed.readsClosed == isOnWhenClosed)]
                guard mine == changes, link.hasPower, exchange(&part.state, with: state) != state else { return }
                changed(reed.readsClosed)
            }
        }
        reed.onChange = read
        read()
        return {
            part.state = ["is_missing": true]
            read()
        }
    }
}

/// ESPHome's words for what a cover is doing.
enum CoverOperation: Int { case idle, opening, closing }

extension NodeStandIn.Part {
    var position: Double { state["position"]?.number ?? 0 }
    var operation: CoverOperation { CoverOperation(rawValue: Int(state["operation"]?.number ?? 0)) ?? .idle }

    func show(_ operation: CoverOperation, at position: Double) {
        state = ["position": .number(position), "operation": JSON(operation.rawValue)]
    }
}
