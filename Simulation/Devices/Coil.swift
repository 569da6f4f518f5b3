/// The switch inside a relay, a lamp or a buzzer. It starts off, and drops when the power does.
final class Coil {
    /// Told of each order, whether or not it changes anything.
    var onSet: (_ isOn: Bool) -> Void = { _ in }
    /// For the firmware to report.
    var onChange: () -> Void = {}
    /// Whether an order from the broker would arrive now.
    var isReachable: () -> Bool = { true }
    /// Whether it is cut off with nothing to show that: it cannot confirm, and the broker has not sent its will.
    var isLostUnnoticed: () -> Bool = { false }
    /// Whether the device announces that it has reconnected.
    var saysWhenBack = true
    /// False while a board presses after its own warning, during which it lost touch with the hub.
    var couldBeRecalled = true
    private(set) var isOn = false
    private let world: World
    private var orders = 0

    init(_ world: World) { self.world = world }

    /// With a `length` it switches back by itself, unless another order comes first.
    func set(_ on: Bool, for length: Time? = nil) {
        let wasOn = exchange(&isOn, with: on)
        orders += 1
        onSet(on)
        if wasOn != on { onChange() }
        guard let length else { return }
        world.after(length) { [self, mine = orders] in if mine == orders { set(!on) } }
    }
}
