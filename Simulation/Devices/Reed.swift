/// A switch that a magnet closes, and that bounces. A beam's contact is taken for one too.
final class Reed {
    /// What a device wired to it sees, bounces included.
    private(set) var readsClosed: Bool
    var onChange: () -> Void = {}
    /// Until when nothing has told the hub that its device missed a change, or `max` for as long as that lasts.
    var unheardUntil = -day
    private(set) var changedAt = -day
    private let world: World
    private var isTouched: Bool

    init(isTouched: Bool, world: World) { (self.isTouched, readsClosed, self.world) = (isTouched, isTouched, world) }

    func set(touched: Bool) {
        guard touched != isTouched else { return }
        isTouched = touched
        read(touched)
        if world.chance(0.3) { rattle() }
    }

    /// It flips and flips back, as on a change or in a gust.
    func rattle() {
        world.after(world.between(5, 80)) { [self] in
            read(!isTouched)
            world.after(world.between(5, 300)) { self.read(self.isTouched) }
        }
    }

    private func read(_ closed: Bool) {
        guard exchange(&readsClosed, with: closed) != closed else { return }
        changedAt = world.now
        onChange()
    }
}
