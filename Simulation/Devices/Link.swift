import HubCore

/// One device's connection to the broker. Nothing is queued: what is sent while it is cut off is lost.
final class Link {
    struct Will {
        let topic: String
        let payload: String
        var isRetained = true
    }

    let name: String
    let network: Network
    var onConnect: () -> Void = {}
    /// The device loses whatever it holds in memory.
    var onPowerLoss: () -> Void = {}
    var onPower: () -> Void = {}
    var onWill: () -> Void = {}
    var onInterruption: () -> Void = {}
    private(set) var isConnected = false
    /// Without the broker, this stands for the device's Wi-Fi alone.
    private let usesBroker: Bool
    private let will: Will?
    private let keepAlive: Time
    private let longestReconnect: Time
    private var (interruptions, powerCuts, connections) = (0, 0, 0)
    /// The broker still takes a dead connection for a live one.
    private(set) var isWillPending = false
    /// The broker has stopped since the device was last connected.
    private(set) var wasCutOffWithBroker = false
    private var willSentAt = -day
    private var noticesInterruptionAt: Time = 0
    private var lastArrival: Time = 0

    var world: World { network.world }
    var hasPower: Bool { powerCuts == 0 }
    /// Whether the hub had had no will when it sent an order that arrives now, even over Zigbee.
    var wasWillUnknown: Bool { isWillPending || world.now - willSentAt <= 150 }
    /// A device needs a while to notice that its Wi-Fi has gone.
    var believesItIsConnected: Bool { isConnected || !hasNoticedInterruption }
    var hasNoticedInterruption: Bool { world.now >= noticesInterruptionAt }

    init(
        _ name: String, on network: Network, will: Will?, keepAlive: Time, longestReconnect: Time,
        usesBroker: Bool = true
    ) {
        (self.name, self.usesBroker) = (name, usesBroker)
        (self.network, self.will, self.keepAlive, self.longestReconnect) = (network, will, keepAlive, longestReconnect)
        network.add(self)
        reconnect()
    }

    func subscribe(_ topic: String, _ handler: @escaping (Message) -> Void) {
        let hasSession = { [unowned self] in isConnected || isWillPending }
        network.subscribe(topic, session: hasSession) { [unowned self] in if isConnected { handler($0) } }
    }

    /// Messages on one connection keep their order.
    func publish(_ topic: String, _ payload: String, retain: Bool = false, isRoutine: Bool = false) {
        guard isConnected else { return }
        lastArrival = max(lastArrival, world.now + world.between(5, 40))
        world.after(lastArrival - world.now, isRoutine: isRoutine) {
            self.network.publish(topic, payload, retain: retain)
        }
    }

    /// The broker sends the will once it has heard nothing for one and a half keep-alive periods.
    func interrupt(for length: Time) {
        interruptions += 1
        onInterruption()
        if exchange(&isConnected, with: false) {
            isWillPending = true
            noticesInterruptionAt = world.now + world.between(5 * second, 15 * second)
            world.after(world.between(keepAlive / 2, keepAlive * 3 / 2)) { [self, lost = connections] in
                if connections == lost { sendPendingWill() }
            }
        }
        world.after(length) { [self] in
            interruptions -= 1
            reconnect()
        }
    }

    func cutPower(for length: Time) {
        powerCuts += 1
        interrupt(for: length + world.between(5 * second, 20 * second))
        noticesInterruptionAt = 0
        onPowerLoss()
        world.after(length) { [self] in
            powerCuts -= 1
            if hasPower { onPower() }
        }
    }

    /// For a program that has ended: its machine closes the connection, so the broker need not wait.
    func close(for length: Time) {
        interrupt(for: length)
        world.after(50, sendPendingWill)
    }

    func brokerStops(sendingWills: Bool) {
        guard usesBroker else { return }
        wasCutOffWithBroker = true
        if exchange(&isConnected, with: false) { isWillPending = true }
        if sendingWills { sendPendingWill() } else { isWillPending = false }
    }

    /// It tries at intervals, so after a broker's restart it comes later than the hub.
    func reconnect() {
        world.after(world.between(second, longestReconnect)) { [self] in
            guard !isConnected, interruptions == 0, network.isBrokerUp || !usesBroker else { return }
            sendPendingWill()
            (isConnected, connections) = (true, connections + 1)
            wasCutOffWithBroker = false
            onConnect()
        }
    }

    private func sendPendingWill() {
        guard exchange(&isWillPending, with: false), let will else { return }
        willSentAt = world.now
        onWill()
        network.publish(will.topic, will.payload, retain: will.isRetained)
    }
}
