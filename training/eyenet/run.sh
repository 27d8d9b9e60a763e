#!/bin/sh
# The whole recipe, on two cores. Run it from the repository's root: sh training/eyenet/run.sh DATA EXTRA WORK
set -eu
data=$1 extra=$2 work=$3
export OMP_NUM_THREADS=1
step() { name=$1; shift; python -m "training.eyenet.$name" "$@"; }

step prepare "$data" "$extra" "$work"

step train "$work" detector --steps 7000 &
step train "$work" refiner --steps 4000
wait $!
step relabel "$work" &
step mine "$work"
wait $!

{
    step train "$work" detector --steps 22000 --seed 1 --rate 0.7
    step train "$work" eye --steps 15000 --rate 0.7
} &
step train "$work" refiner --steps 11500 --seed 1 --rate 0.7
wait $!
step relabel "$work" &
step mine "$work"
wait $!

{
    step train "$work" detector --steps 26000 --seed 2 --rate 0.45
    step train "$work" mouth --steps 8000 --rate 0.7
} &
step train "$work" refiner --steps 19000 --seed 2 --rate 0.45
wait $!

step table "$work" "$data"
step export "$work" "$work/models"
